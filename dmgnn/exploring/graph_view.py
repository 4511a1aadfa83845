"""A scene graph's ring as SVG, with a model's attention on it."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree.ElementTree import Element

import numpy as np

from dmgnn.asking.scene import Scene, part_labels
from dmgnn.exploring.markup import tag
from dmgnn.figures.ring import Ring, arrow_curve, drawn_pairs, free_spot, ring
from dmgnn.figures.style import BLUE, GREEN, GREY, ORANGE, short
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.models.explaining.shares import Attention, Floats

NOTICED = 0.04  # the least share that is coloured
_WIDTH, _RADIUS = 620, 170  # pixels
_ROW = 40  # the height that an object's name and attributes need
_MAX_EDGE_LABELS = 10
_MAX_ATTRIBUTES = 2
_EDGE_LABEL = np.array([80, 16])  # its usual size in pixels


def _radius(share: float) -> float:
    return 3.5 + 20 * share**0.5 * (share >= NOTICED)


def _stopping_short(points: Floats, distance: float) -> Floats:
    """Without the last points, which are nearer than that to the end."""
    far = np.flatnonzero(np.hypot(*(points - points[-1]).T) > distance)
    return points[: 1 + far.max(initial=1)]


def _arrow(points: Floats, colour: str, width: float, about: str) -> Element:
    def listed(corners: Iterable[Floats]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)

    shaft = _stopping_short(points, 6 + 1.5 * width)
    tip, base = points[-1], shaft[-1]
    along = (tip - base) / max(np.hypot(*(tip - base)), 1)
    side = (2.5 + width) * np.array([-along[1], along[0]])
    return tag(
        "g",
        tag("title", about),
        tag("polyline", points=listed(shaft[::-3]), fill="none", stroke=colour, stroke_width=width),
        tag("polygon", points=listed([tip, base + side, base - side]), fill=colour),
    )


def _edges(scene: Scene, attention: Attention, places: Ring, scale: Floats) -> list[Element]:
    """An arrow for each pair. The most attended are named first, and drawn last."""
    pairs, labels = drawn_pairs(scene, places), part_labels(scene)[2]
    shares = attention.relations * (attention.relations >= NOTICED)

    def importance(row: int) -> tuple[float, bool]:
        return shares[row], scene.relations[row][1] not in SIDEWAYS

    chiefs = sorted((max(rows, key=importance) for rows in pairs.values()), key=importance)
    arrows, texts = [], []
    taken: list[Floats] = [place * scale for place in places.values()]
    for rank, chief in enumerate(reversed(chiefs)):
        subject, predicate, target = scene.relations[chief]
        points, share = arrow_curve(places[subject], places[target]) * scale, float(shares[chief])
        has_room = len(pairs) <= _MAX_EDGE_LABELS
        named = has_room or (rank < _MAX_EDGE_LABELS and any(importance(chief)))
        about = (f"{labels[row]}  {attention.relations[row]:.0%}" for row in pairs[subject, target])
        colour = ORANGE if share else GREY if named else f"{GREY}30"
        line = _stopping_short(points, _radius(attention.objects[target]) + 1)
        arrows.append(_arrow(line, colour, 1 + 9 * share**0.75, "\n".join(about)))
        if named:
            taken.append(spot := free_spot(points, taken, _EDGE_LABEL))
            kind = "edge noticed" if share else "edge"
            texts.append(tag("text", short(predicate, 22), x=spot[0], y=spot[1], class_=kind))
    return [*reversed(arrows), *reversed(texts)]


def _node(scene: Scene, attention: Attention, node: int, place: Floats) -> Element:
    (x, y), share = place, float(attention.objects[node])
    pairs = zip(scene.attributes, attention.attributes.tolist(), strict=True)
    owned = [(text, weight) for (owner, text), weight in pairs if owner == node]
    owned.sort(key=lambda pair: -pair[1])
    spans = [
        tag("tspan", ", " * bool(rank) + short(text, 12), fill=GREEN, class_="noticed")
        if weight >= NOTICED
        else tag("tspan", ", " * bool(rank) + short(text, 12))
        for rank, (text, weight) in enumerate(owned[:_MAX_ATTRIBUTES])
    ]
    more = tag("tspan", "…" * (len(owned) > _MAX_ATTRIBUTES))
    about = (f"{text}  {weight:.0%}" for text, weight in [(scene.names[node], share), *owned])
    beside = {
        "x": x + np.sign(x) * (_radius(share) + 5),
        "text_anchor": "end" if x < 0 else "start",
    }
    colour, kind = (BLUE, "noticed") if share >= NOTICED else (GREY, "")
    return tag(
        "g",
        tag("title", "\n".join(about)),
        tag("circle", cx=x, cy=y, r=_radius(share), fill=colour),
        tag("text", short(scene.names[node], 16), y=y - 7 * bool(owned), class_=kind, **beside),
        tag("text", *spans, more, y=y + 8, class_="owned", **beside),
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
