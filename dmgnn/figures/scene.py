"""A scene graph's ring, drawn plain and with a model's attention."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from dmgnn.asking.scene import Scene, per_object
from dmgnn.figures.ring import (
    MAX_OBJECTS,
    Ring,
    arrow_curve,
    curve,
    drawn_pairs,
    free_spot,
)
from dmgnn.figures.style import BLUE, GREEN, GREY, ORANGE, short
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.models.explaining.shares import Attention, Floats

_MAX_EDGE_LABELS = 16
_EDGE_LABEL = np.array([0.28, 0.1])  # its usual width and height, in the ring's units
_NAME_LENGTH = 19
_VISIBLE = 0.005  # the least attention that earns an arrow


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


def _faint_edges(axes: Axes, places: Ring, pairs: list[tuple[int, int]]) -> None:
    distinct = sorted({tuple(sorted(pair)) for pair in pairs})
    curves = [curve(places[one], places[other]) for one, other in distinct]
    axes.add_collection(LineCollection(curves, color="#dddddd", linewidth=0.6, zorder=1))


def _arrow(axes: Axes, start: Floats, end: Floats, **style: Any) -> Floats:
    points = arrow_curve(start, end)
    path = Path(points[2:-2])
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="->", mutation_scale=12, **style))
    return points


def draw_scene(axes: Axes, scene: Scene, places: Ring) -> str:
    """Returns a note on what is not spelled out."""
    labels = [short(name, _NAME_LENGTH) for name in scene.names]
    for node in places:
        if own := [text for owner, text in scene.attributes if owner == node]:
            labels[node] += f" ({short(', '.join(own), 40)})"
    _frame(axes, places, labels, reach=1.6, size=10)
    pairs = drawn_pairs(scene, places)
    named = {
        pair: " / ".join(dict.fromkeys(texts))
        for pair, rows in pairs.items()
        if (texts := [text for row in rows if (text := scene.relations[row][1]) not in SIDEWAYS])
    }
    # With few enough edges, there is room to name the sideways ones too.
    if len(pairs) <= _MAX_EDGE_LABELS:
        named = {pair: scene.relations[rows[0]][1] for pair, rows in pairs.items()} | named
    _faint_edges(axes, places, [pair for pair in pairs if pair not in named])
    taken = list(places.values())
    for (subject, target), text in list(named.items())[:_MAX_EDGE_LABELS]:
        points = _arrow(axes, places[subject], places[target], color="#555555", linewidth=0.9)
        taken.append(free_spot(points, taken, _EDGE_LABEL))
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
    _frame(axes, places, [short(name, _NAME_LENGTH) for name in scene.names], reach=2.1, size=8)
    pairs = drawn_pairs(scene, places)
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
