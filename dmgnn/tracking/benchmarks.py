"""One MLflow run per benchmark result."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmgnn.files import read_json
from dmgnn.tracking.experiment import Entry, logging_to, with_allowed_names
from dmgnn.tracking.receipts import write_receipt


def _numbers(name: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _numbers(f"{name}_{key}", item)
    elif isinstance(value, int | float):
        yield name, value


def log_benchmark(dataset: str, scene_graphs: str, result: Path, receipt: Path) -> None:
    measured = read_json(result)
    params = {"dataset": dataset, "benchmark": measured["benchmark"], **measured["setup"]}
    metrics = {"speedup": measured["speedup"]}
    metrics.update(_numbers("one_more_question_ms", measured.get("one_more_question_ms")))
    for part in measured["comparisons"]:
        params[f"hidden{part['hidden']}_baseline"] = part["baseline_form"]
        metrics.update(_numbers(f"hidden{part.pop('hidden')}", part))
    timings = with_allowed_names(metrics)
    entry = Entry(f"{measured['benchmark']} on {dataset}", "benchmark", params, timings)
    with logging_to("benchmarks", scene_graphs=scene_graphs) as experiment:
        # No two measurements have the same timings.
        earlier = next((run for run in experiment.runs if run.data.metrics == timings), None)
        run = experiment.write(entry, earlier)
    write_receipt(receipt, "benchmarks", run_id=run.info.run_id)
