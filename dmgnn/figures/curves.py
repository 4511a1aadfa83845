"""Learning curves: each run's loss and holdout accuracy, epoch by epoch."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dmgnn.evaluation.seeds import by_model
from dmgnn.figures.canvas import drawing, first_models
from dmgnn.figures.style import short
from dmgnn.files import read_json

_NOTE = (
    "A line for each seed. A dot marks the epoch that was kept. "
    "Holdout images are set aside from the training split."
)


def draw_learning_curves(
    folders: list[Path], models: list[str], title: str, png: Path, pdf: Path
) -> None:
    runs, cut = first_models(by_model(models, folders))
    styles = product(["solid", "dashed"], [f"C{number}" for number in range(10)])
    with drawing([png, pdf], 12, 5.2, f"Learning curves on {title}", _NOTE + cut) as figure:
        loss, accuracy = figure.subplots(1, 2, sharex=True)
        keys = []
        for (dashes, colour), seeds in zip(styles, runs.values(), strict=False):
            style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.3}
            for training in (read_json(folder / "training.json") for folder in seeds):
                history, kept = training["history"], [training["best_epoch"] - 1]
                if training["settings"]["architecture"] == "commonest":  # counted, not trained
                    style["linestyle"] = "dotted"
                    accuracy.axhline(history[0]["holdout_accuracy"], **style)
                    continue
                for axes, name in ((loss, "loss"), (accuracy, "holdout_accuracy")):
                    values = [epoch[name] for epoch in history]
                    axes.plot(
                        range(1, len(values) + 1), values, marker="o", markevery=kept, **style
                    )
            keys.append(Line2D([], [], **style))
        for axes, label in ((loss, "training loss"), (accuracy, "holdout accuracy (%)")):
            axes.set(xlabel="epoch", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.grid()
        figure.legend(keys, [short(model, 44) for model in runs], loc="outside right center")
