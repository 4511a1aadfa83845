"""Accuracy by type of question: a panel for each type, and in it a bar for each model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from dmgnn.evaluation.metrics import MAIN_TYPES
from dmgnn.evaluation.seeds import by_model, mean_and_spread
from dmgnn.figures.canvas import drawing, first_models
from dmgnn.figures.style import BLUE, short
from dmgnn.files import read_json

_COLUMNS = 5
_MAX_TYPES = 10  # of one family, the commonest

Panels = dict[str, list[list[float]]]  # by title: each model's accuracy with each seed


def _panel_rows(runs: list[list[dict[str, Any]]]) -> list[Panels]:
    """Each family of types starts a row of its own."""

    def panel(name: str, *keys: str) -> Panels:
        parts = runs
        for key in keys:
            parts = [[part[key] for part in seeds] for seeds in parts]
        count = parts[0][0]["questions"]
        title = f"{short(name, 26)}\n{count:,} question{'s' * (count > 1)}"
        return {title: [[part["accuracy"] for part in seeds] for seeds in parts]}

    first = runs[0][0]
    families = [panel("all")]
    for form in first["by"]["form"]:
        families[0] |= panel(form, "by", "form", form)
    for family in MAIN_TYPES:
        counts = {name: part["questions"] for name, part in first["by"][family].items()}
        families.append({})
        for name in sorted(counts, key=lambda name: -counts[name])[:_MAX_TYPES]:
            label = name if family == "kind" else f"{family}: {name}"
            families[-1] |= panel(label, "by", family, name)
    return [
        dict(list(panels.items())[start : start + _COLUMNS])
        for panels in families
        for start in range(0, len(panels), _COLUMNS)
    ]


def _bars(axes: Axes, title: str, accuracies: list[list[float]]) -> None:
    means = [mean_and_spread(seeds)[0] or 0 for seeds in accuracies]
    axes.barh(range(len(means)), means, color="#a9cfe8", height=0.75)
    dots = [(value, row) for row, seeds in enumerate(accuracies) for value in seeds if seeds[1:]]
    if dots:
        axes.plot(*zip(*dots, strict=True), "|", color=BLUE, clip_on=False)
    for row, (mean, seeds) in enumerate(zip(means, accuracies, strict=True)):
        inside = max(seeds) > 80
        position, side = (min(seeds) - 2, "right") if inside else (max(seeds) + 2, "left")
        axes.text(position, row, f"{mean:.1f}", ha=side, va="center", fontsize=8)
    axes.set(title=title, xlim=(0, 100), xticks=[0, 50, 100], ylim=(len(means) - 0.4, -0.6))


def draw_accuracy_by_type(
    metrics: list[Path], models: list[str], title: str, split: str, png: Path, pdf: Path
) -> None:
    runs, cut = first_models(by_model(models, [read_json(path) for path in metrics]))
    first, heading = runs[models[0]][0], f"Accuracy by type on {title}"
    left_out = f"Questions left out for lack of a graph: {first['questions_without_graph']:,}."
    if not first["questions"]:
        with drawing([png, pdf], 9, 2, heading, left_out) as figure:
            message = f"Nothing can be scored: the {split} questions have no answers."
            figure.text(0.5, 0.45, message, ha="center")
        return
    rows = _panel_rows(list(runs.values()))
    note = (
        f"Percent right on {split}. Bars are means over seeds; where there are several, a tick "
        f"marks each. {left_out}{cut}"
    )
    height = 1.1 + len(rows) * (0.85 + 0.22 * len(runs))
    with drawing([png, pdf], 12, height, heading, note) as figure:
        grid = figure.add_gridspec(len(rows), max(map(len, rows)))
        for row, panels in enumerate(rows):
            for column, panel in enumerate(panels.items()):
                axes = figure.add_subplot(grid[row, column])
                _bars(axes, *panel)
                names = [] if column else [short(model, 44) for model in runs]
                axes.set_yticks(range(len(names)), names)
