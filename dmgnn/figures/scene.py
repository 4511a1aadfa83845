"""A scene graph drawn as a ring, on which labels cannot collide and no edge hides an object."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from dmgnn.figures.canvas import BLUE, GREEN, GREY, ORANGE, short

Floats = NDArray[np.floating[Any]]
Ring = dict[int, Floats]  # the place of each object that is drawn

MAX_OBJECTS = 24
_MAX_EDGE_LABELS = 16
_POINTS = 60
_VISIBLE = 0.005  # the least attention that earns an arrow
_SIDEWAYS = ("to the left of", "to the right of")  # nine in ten of GQA's relations


class Scene(NamedTuple):
    """Attributes and relations are in the order of a model's attention over them."""

    names: list[str]
    centres: list[tuple[float, float]]  # in the picture
    attributes: list[tuple[int, str]]
    relations: list[tuple[int, str, int]]


class Attention(NamedTuple):
    objects: Floats
    attributes: Floats
    relations: Floats


def numbered(names: list[str]) -> list[str]:
    """Tells apart the objects that share a name."""
    total, seen = Counter(names), Counter[str]()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(short(name, 16) + (f" {seen[name]}" if total[name] > 1 else ""))
    return labels


def per_object(scene: Scene, owned: Floats) -> Floats:
    """The sum of each object's values, from a value for each attribute."""
    owners = np.array([owner for owner, _ in scene.attributes], dtype=int)
    return np.bincount(owners, owned, len(scene.names)).astype(float)


def ring(scene: Scene, attention: list[Attention]) -> Ring:
    """Objects keep their side of the picture, and their order from top to bottom on that side."""
    interest = np.zeros(len(scene.names))
    for each in attention:
        interest += each.objects + per_object(scene, each.attributes)
        for (subject, _, target), weight in zip(scene.relations, each.relations, strict=True):
            interest[[subject, target]] += weight
    shown = sorted(np.argsort(-interest, kind="stable")[:MAX_OBJECTS].tolist())
    shown.sort(key=lambda node: scene.centres[node][0])
    middle = (len(shown) + 1) // 2
    places = {}
    for side, nodes in ((-1, shown[:middle]), (1, shown[middle:])):
        for rank, node in enumerate(sorted(nodes, key=lambda node: scene.centres[node][1])):
            height = 1 - (2 * rank + 1) / len(nodes)
            places[node] = np.array([side * np.sqrt(1 - 0.85 * height**2), height])
    return places


def _frame(axes: Axes, places: Ring, labels: list[str], reach: float, size: float) -> None:
    for node, place in places.items():
        offset, side = (-10, "right") if place[0] < 0 else (10, "left")
        axes.annotate(
            labels[node],
            tuple(place),
            (offset, 0),
            textcoords="offset points",
            ha=side,
            va="center",
            fontsize=size,
            in_layout=False,
        )
        axes.plot(*place, "o", color=GREY, markersize=3, zorder=3)
    axes.set(xlim=(-reach, reach), ylim=(-1.08, 1.08))
    axes.axis("off")


def _pairs(scene: Scene, places: Ring) -> dict[tuple[int, int], list[int]]:
    """The relations from one drawn object to another."""
    pairs: dict[tuple[int, int], list[int]] = {}
    for position, (subject, _, target) in enumerate(scene.relations):
        if subject in places and target in places:
            pairs.setdefault((subject, target), []).append(position)
    return pairs


def _curve(start: Floats, end: Floats, sideways: float = 0) -> Floats:
    """Points along an edge. It bows inwards, away from the objects between its ends."""
    if start is end:  # a self-loop
        turn = np.linspace(0, 2 * np.pi, _POINTS)
        return start + np.transpose([0.07 * start[0] * (np.cos(turn) - 1), 0.06 * np.sin(turn)])
    middle, (dx, dy) = (start + end) / 2, end - start
    bow = np.sign(start[0]) * (0.2 + 0.3 * abs(dy)) if start[0] * end[0] > 0 else 0
    control = middle - (bow, 0) + sideways * np.array([-dy, dx]) / np.hypot(dx, dy)
    t = np.linspace(0, 1, _POINTS)[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end


def _faint_edges(axes: Axes, places: Ring, pairs: list[tuple[int, int]]) -> None:
    distinct = sorted({tuple(sorted(pair)) for pair in pairs})
    curves = [_curve(places[one], places[other]) for one, other in distinct]
    axes.add_collection(LineCollection(curves, color="#dddddd", linewidth=0.6, zorder=1))


def _arrow(axes: Axes, start: Floats, end: Floats, **style: Any) -> Floats:
    points = _curve(start, end, sideways=0.12)  # so that two opposite arrows stay apart
    path = Path(points[2:-2])
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="->", mutation_scale=12, **style))
    return points


def _free_spot(points: Floats, taken: list[Floats]) -> Floats:
    """Along an edge, as near its middle as the objects and the other labels allow."""
    spots = [points[int(share * _POINTS)] for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)]

    def room(spot: Floats) -> float:
        return min([1, *(np.abs((spot - other) / (0.28, 0.1)).max() for other in taken)])

    return max(spots, key=room)


def draw_scene(axes: Axes, scene: Scene, places: Ring) -> str:
    """Returns a note on what is not spelled out."""
    labels = list(scene.names)
    for node in places:
        if own := [text for owner, text in scene.attributes if owner == node]:
            labels[node] += f" ({short(', '.join(own), 40)})"
    _frame(axes, places, labels, reach=1.6, size=10)
    pairs = _pairs(scene, places)
    named = {
        pair: " / ".join(dict.fromkeys(texts))
        for pair, rows in pairs.items()
        if (texts := [text for row in rows if (text := scene.relations[row][1]) not in _SIDEWAYS])
    }
    # With few enough edges, there is room to name the sideways ones too.
    if len(pairs) <= _MAX_EDGE_LABELS:
        named = {pair: scene.relations[rows[0]][1] for pair, rows in pairs.items()} | named
    _faint_edges(axes, places, [pair for pair in pairs if pair not in named])
    taken = list(places.values())
    for (subject, target), text in list(named.items())[:_MAX_EDGE_LABELS]:
        points = _arrow(axes, places[subject], places[target], color="#555555", linewidth=0.9)
        taken.append(_free_spot(points, taken))
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
        x, y = taken[-1]
        axes.text(x, y, short(text, 26), ha="center", va="center", fontsize=9, bbox=box)
    notes = [
        ("Faint lines: left of, right of.", len(named) < len(pairs)),
        (f"Only {_MAX_EDGE_LABELS} of the named edges have labels.", len(named) > _MAX_EDGE_LABELS),
        (f"Only the {MAX_OBJECTS} most attended objects are drawn.", len(places) < len(labels)),
    ]
    return " ".join(note for note, applies in notes if applies)


def draw_attended(axes: Axes, scene: Scene, places: Ring, attention: Attention) -> None:
    """Areas and widths grow with attention, on one scale for all models."""
    _frame(axes, places, scene.names, reach=2.1, size=8)
    pairs = _pairs(scene, places)
    weights = {pair: float(attention.relations[rows].sum()) for pair, rows in pairs.items()}
    _faint_edges(axes, places, [pair for pair in pairs if weights[pair] < _VISIBLE])
    for (subject, target), weight in weights.items():
        if weight >= _VISIBLE:
            style = {"linewidth": 0.4 + 7 * weight**0.75, "alpha": min(1, 0.25 + 6 * weight)}
            _arrow(axes, places[subject], places[target], color=ORANGE, **style)
    x, y = np.reshape(list(places.values()), (-1, 2)).T
    of_attributes = per_object(scene, attention.attributes)
    for shares, colour, inset in ((attention.objects, BLUE, 0), (of_attributes, GREEN, 0.17)):
        areas = 500 * shares[list(places)]
        axes.scatter(x - inset * np.sign(x), y, s=areas, color=colour, linewidth=0, zorder=4)
