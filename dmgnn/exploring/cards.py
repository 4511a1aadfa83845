"""What the page shows of a scene and an answer, as HTML."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from dmgnn.asking.answer import Answer, Share
from dmgnn.asking.scene import Scene, part_labels
from dmgnn.exploring.graph_view import graph_view
from dmgnn.exploring.markup import rendered, tag
from dmgnn.exploring.picture_view import picture_view
from dmgnn.figures.style import BLUE, GREEN, GREY, ORANGE
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import BadPicture
from dmgnn.models.explaining.shares import Attention
from dmgnn.parquet import Row

_COLOURS = {"answers": GREY, "objects": BLUE, "attributes": GREEN, "relations": ORANGE}


def _bars(kind: str, parts: list[Share]) -> Element:
    def bar(label: str, share: float) -> Element:
        fill = f"background: linear-gradient(90deg, {_COLOURS[kind]}55 {share:.1%}, #8881 0)"
        return tag("li", tag("span", label), tag("b", f"{share:.0%}"), style=fill, title=label)

    bars = [bar(*part) for part in parts] or [tag("li", "none", class_="none")]
    return tag("section", tag("h3", kind.capitalize()), tag("ul", *bars), class_=kind)


def _verdict(answer: Answer, question: str, truth: str | None) -> Element:
    parts = [
        tag("span", question, class_="question"),
        tag("strong", answer.text, class_="answer"),
        tag("span", f"{answer.confidence:.0%} sure", class_="sure"),
    ]
    if truth == answer.text:
        parts.append(tag("span", "right", class_="truth right"))
    elif truth is not None:
        parts.append(tag("span", f"true answer: {truth}", class_="truth wrong"))
    return tag("header", *parts)


def _views(row: Row, scene: Scene, attention: Attention | None, picture: Picture | None) -> Element:
    attention = attention or Attention(*(np.zeros(len(each)) for each in part_labels(scene)))
    graph, about = graph_view(scene, attention)
    figures = [tag("figure", graph, tag("figcaption", about))]
    about = f"Image {row['image_id']}" + ("" if picture else ": its boxes, without the picture")
    try:
        boxes = picture_view(row, scene, attention, picture)
    except BadPicture as error:  # the graph can still be asked about
        boxes, about = tag("div"), str(error)
    if boxes is not None:
        figures.insert(0, tag("figure", boxes, tag("figcaption", about)))
    return tag("div", *figures, class_="views")


def scene_card(row: Row, scene: Scene, picture: Picture | None) -> str:
    return rendered(tag("article", _views(row, scene, None, picture), class_="card"))


def answer_card(
    row: Row, picture: Picture | None, question: str, answer: Answer, truth: str | None
) -> str:
    attended = {} if answer.attention is None else answer.highlights()
    lists = (_bars(*each) for each in ({"answers": answer.answers} | attended).items())
    return rendered(
        tag(
            "article",
            _verdict(answer, question, truth),
            *(tag("p", note, class_="note") for note in answer.notes()),
            _views(row, answer.scene, answer.attention, picture),
            tag("div", *lists, class_="lists"),
            class_="card",
        )
    )


def message(text: str, kind: str = "note") -> str:
    return rendered(tag("p", text, class_=kind))
