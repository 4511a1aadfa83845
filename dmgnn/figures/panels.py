"""The attention figure's page: the scene above, and a column for each model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from dmgnn.asking.scene import Scene, part_labels
from dmgnn.figures.canvas import drawing
from dmgnn.figures.ring import ring
from dmgnn.figures.scene import draw_attended, draw_scene
from dmgnn.figures.style import BLUE, GREEN, GREY, ORANGE, short
from dmgnn.models.explaining.shares import Attention

Bar = tuple[str, float, str]  # label, share, colour

_TOP_ROWS = 5
_KEY = (
    "Size shows attention, averaged over heads. Blue: an object's name. Green: its attributes. "
    "Orange: a relation. The null row is a learned row that stands for nothing in the graph."
)


class Panel(NamedTuple):
    title: str
    attention: Attention
    answers: Sequence[tuple[str, float]]


def attended_rows(scene: Scene, attention: Attention) -> list[Bar]:
    """The rows that get any attention, from the most to the least."""
    kinds = zip(part_labels(scene), attention, (BLUE, GREEN, ORANGE), strict=False)
    rows = [
        (label, float(weight), colour)
        for texts, weights, colour in kinds
        for label, weight in zip(texts, weights, strict=True)
    ]
    rows.append(("null row", 1 - sum(weight for _, weight, _ in rows), GREY))
    return sorted((row for row in rows if row[1] > 1e-6), key=lambda row: -row[1])


def _bars(axes: Axes, title: str, bars: list[Bar], slots: int) -> None:
    for row, (label, share, colour) in enumerate(bars):
        axes.barh([row, row], [1, share], color=["#f3f3f3", to_rgba(colour, 0.4)])
        axes.text(0.01, row, short(label, 46), va="center", fontsize=9, in_layout=False)
        axes.text(0.99, row, f"{share:.0%}", va="center", ha="right", fontsize=9)
    axes.set(xlim=(0, 1), ylim=(slots - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.set_title(title, loc="left", fontsize=9, color="#444444")


def draw_panels(
    paths: list[Path], title: str, note: str, scene: Scene, answer: str | None, panels: list[Panel]
) -> None:
    places = ring(scene, [panel.attention for panel in panels])
    with drawing(paths, 15, 12, title, f"{_KEY} {note}") as figure:
        grid = figure.add_gridspec(4, len(panels), height_ratios=[4.2, 3, 1.3, 0.8], wspace=0.06)
        whole = figure.add_subplot(grid[0, :])
        unnamed = draw_scene(whole, scene, places)
        counts = f"{len(scene.names):,} objects, {len(scene.relations):,} relations"
        whole.set_title(f"Scene graph: {counts}. {unnamed}", color="#444444")
        for column, panel in enumerate(panels):
            graph, rows, answers = (figure.add_subplot(grid[row, column]) for row in (1, 2, 3))
            graph.set_title(panel.title, fontweight="bold", fontsize=11, pad=14)
            shares = zip(("objects", "attributes", "relations"), panel.attention, strict=False)
            totals = ", ".join(f"{kind} {weights.sum():.0%}" for kind, weights in shares)
            graph.annotate(totals, (0.5, 1), xycoords="axes fraction", ha="center", fontsize=9)
            draw_attended(graph, scene, places, panel.attention)
            top = attended_rows(scene, panel.attention)[:_TOP_ROWS]
            _bars(rows, "Most attended rows", top, _TOP_ROWS)
            given = [(text + " ✓" * (text == answer), share, GREY) for text, share in panel.answers]
            _bars(answers, "Top answers", given, len(given))
