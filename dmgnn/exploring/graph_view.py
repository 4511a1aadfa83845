"""A scene graph's ring as SVG, with a model's attention on it."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from dmgnn.asking.scene import Scene, part_labels
from dmgnn.exploring.markup import tag
from dmgnn.figures.ring import SIDEWAYS, Ring, arrow_curve, drawn_pairs, free_spot, ring
from dmgnn.figures.style import BLUE, GREEN, GREY, ORANGE, short
from dmgnn.models.explaining.shares import Attention, Floats

NOTICED = 0.02  # the least share that is coloured
_WIDTH, _RADIUS = 620, 150  # pixels
_ROW = 40  # the height that an object's name and attributes need
_MAX_EDGE_LABELS = 10
_EDGE_LABEL = np.array([80, 16])  # its usual size in pixels


def _arrow(points: Floats, colour: str, width: float, about: str) -> Element:
    tip, before = points[-1], points[-3]
    back = (before - tip) / np.hypot(*(before - tip)) * (7 + 1.5 * width)
    side = 0.45 * np.array([-back[1], back[0]])
    shaft = points[
        : 1 + np.flatnonzero(np.hypot(*(points - tip).T) > np.hypot(*back)).max(initial=0)
    ]

    def listed(corners: Floats | list[Floats]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)

    line = listed([*shaft[::3], tip + back])
    return tag(
        "g",
        tag("title", about),
        tag("polyline", points=line, fill="none", stroke=colour, stroke_width=width),
        tag("polygon", points=listed([tip, tip + back + side, tip + back - side]), fill=colour),
    )


def _edges(scene: Scene, attention: Attention, places: Ring, scale: Floats) -> list[Element]:
    """The most attended are named first, and drawn last."""
    pairs, labels = drawn_pairs(scene, places), part_labels(scene)[2]
    shares = {pair: float(attention.relations[rows].sum()) for pair, rows in pairs.items()}

    def importance(row: int) -> tuple[float, bool]:
        share = attention.relations[row]
        return share * (share >= NOTICED), scene.relations[row][1] not in SIDEWAYS

    chief = {pair: max(rows, key=importance) for pair, rows in pairs.items()}
    arrows, texts = [], []
    taken: list[Floats] = [place * scale for place in places.values()]
    for rank, pair in enumerate(sorted(pairs, key=lambda p: importance(chief[p]), reverse=True)):
        points = arrow_curve(places[pair[0]], places[pair[1]])[3:-4] * scale
        noticed, telling = importance(chief[pair])
        named = rank < _MAX_EDGE_LABELS and (noticed or telling or len(pairs) <= _MAX_EDGE_LABELS)
        about = "\n".join(f"{labels[row]}  {attention.relations[row]:.0%}" for row in pairs[pair])
        colour = ORANGE if noticed else GREY if named else f"{GREY}30"
        arrows.append(_arrow(points, colour, 1 + 9 * shares[pair] ** 0.75 * bool(noticed), about))
        if named:
            taken.append(spot := free_spot(points, taken, _EDGE_LABEL))
            text, kind = (
                short(scene.relations[chief[pair]][1], 22),
                "edge" + " noticed" * bool(noticed),
            )
            texts.append(tag("text", text, x=spot[0], y=spot[1], class_=kind))
    return [*reversed(arrows), *reversed(texts)]


def _node(scene: Scene, attention: Attention, node: int, place: Floats) -> Element:
    (x, y), share = place, float(attention.objects[node])
    side, anchor = (-1, "end") if x < 0 else (1, "start")
    radius = 3.5 + 20 * share**0.5 * (share >= NOTICED)
    owned = sorted(
        (
            (float(weight), text)
            for (owner, text), weight in zip(scene.attributes, attention.attributes, strict=True)
            if owner == node
        ),
        key=lambda pair: -pair[0],
    )
    spans = [
        tag(
            "tspan",
            f"{short(text, 14)} ",
            **({"fill": GREEN, "font-weight": 700} if weight >= NOTICED else {}),
        )
        for weight, text in owned[:2]
    ]
    about = [f"{scene.names[node]}  {share:.0%}", *(f"{t}  {w:.0%}" for w, t in owned)]
    at = {"x": x + side * (radius + 5), "text_anchor": anchor}
    kind = "name" + " noticed" * (share >= NOTICED)
    return tag(
        "g",
        tag("title", "\n".join(about)),
        tag("circle", cx=x, cy=y, r=radius, fill=BLUE if share >= NOTICED else GREY),
        tag("text", short(scene.names[node], 18), y=y - 7 * bool(owned), class_=kind, **at),
        tag(
            "text", "", *spans, tag("tspan", "…" * (len(owned) > 2)), y=y + 8, class_="owned", **at
        ),
    )


def graph_view(scene: Scene, attention: Attention) -> tuple[Element, str]:
    """Also gives a caption."""
    places = ring(scene, [attention])
    height = max(300, _ROW * ((len(places) + 1) // 2))
    scale = np.array([_RADIUS, -height / 2])
    drawing = tag(
        "svg",
        *_edges(scene, attention, places, scale),
        *(_node(scene, attention, node, place * scale) for node, place in places.items()),
        viewBox=f"{-_WIDTH / 2} {-height / 2 - 5} {_WIDTH} {height + 10}",
        class_="graph",
    )
    caption = f"Objects: {len(scene.names):,}. Relations: {len(scene.relations):,}."
    if len(places) < len(scene.names):
        caption += f" The {len(places)} most attended objects are drawn."
    return drawing, caption
