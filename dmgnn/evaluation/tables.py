"""The accuracy table, as CSV and Markdown, from the runs' metric files."""

from __future__ import annotations

import re
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import polars as pl
from tabulate import tabulate

from dmgnn.evaluation.metrics import flat_breakdowns
from dmgnn.files import read_json, write_text

_COUNTS = ("questions", "questions_without_graph", "images_seen_in_training")


def _row(model: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    accuracies = [run["accuracy"] for run in runs]
    breakdowns = [flat_breakdowns(run) for run in runs]
    return {
        "model": model,
        "seeds": len(runs),
        "accuracy": mean(accuracies),
        "accuracy_std": stdev(accuracies) if len(runs) > 1 else None,
        **{name: mean(run[name]["accuracy"] for run in breakdowns) for name in breakdowns[0]},
        **{name: max(run[name] for run in runs) for name in _COUNTS},
        **{f"questions_{name}": part["questions"] for name, part in breakdowns[0].items()},
    }


def _markdown_table(rows: list[dict[str, Any]], columns: list[str], prefix: str = "") -> str:
    def title(column: str) -> str:
        name = " ".join(column.removeprefix(prefix).split())
        name = re.sub(r"([\\`*|<>\[\]&])", r"\\\1", name)
        count = rows[0].get(f"questions_{column}")
        return name if count is None else f"{name} ({count:,})"

    def cell(value: Any) -> str:
        return "n/a" if value is None else f"{value:.2f}" if isinstance(value, float) else value

    return tabulate(
        [[cell(row[column]) for column in ["model", *columns]] for row in rows],
        ["model", *map(title, columns)],
        tablefmt="pipe",
        disable_numparse=True,
        colalign=["left", *["right"] * len(columns)],
    )


def _markdown(title: str, rows: list[dict[str, Any]]) -> str:
    questions, without_graph, seen = (max(row[name] for row in rows) for name in _COUNTS)
    forms = [form for form in ("binary", "open") if form in rows[0]]
    parts = [
        f"# {title}",
        f"Percent right of {questions:,} val questions; question counts are in brackets.\n"
        f"Questions left out for lack of a graph: {without_graph:,}. "
        f"Images seen in training: {seen:,}.",
        _markdown_table(rows, ["seeds", "accuracy", "accuracy_std", *forms]),
    ]
    for kind in ("structural", "semantic"):
        if columns := [column for column in rows[0] if column.startswith(f"{kind}_")]:
            parts += [f"## By {kind} type", _markdown_table(rows, columns, f"{kind}_")]
    return "\n\n".join(parts) + "\n"


def write_accuracy_table(
    metrics: list[Path], models: list[str], title: str, csv: Path, markdown: Path
) -> None:
    """`models` names the model of each metric file."""
    runs: dict[str, list[dict[str, Any]]] = {}
    for model, path in zip(models, metrics, strict=True):
        runs.setdefault(model, []).append(read_json(path))
    rows = [_row(model, seeds) for model, seeds in runs.items()]
    write_text(csv, pl.DataFrame(rows).write_csv(float_precision=2))
    write_text(markdown, _markdown(title, rows))
