"""One MLflow run per benchmark result."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmgnn.files import read_json, write_json
from dmgnn.tracking.store import metric_name, open_experiment


def _numbers(name: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _numbers(f"{name}_{key}", item)
    elif isinstance(value, int | float):
        yield name, value


def log_benchmark(dataset: str, result: Path, receipt: Path) -> None:
    with open_experiment("benchmarks") as (client, experiment):
        from mlflow.entities import Metric, Param

        measured = read_json(result)
        params = {"dataset": dataset, "benchmark": measured["benchmark"], **measured["setup"]}
        metrics = {"speedup": measured["speedup"]}
        metrics.update(_numbers("one_more_question_ms", measured.get("one_more_question_ms")))
        for part in measured["comparisons"]:
            params[f"hidden{part['hidden']}_baseline"] = part["baseline_form"]
            metrics.update(_numbers(f"hidden{part.pop('hidden')}", part))
        run = client.create_run(experiment, run_name=f"{measured['benchmark']} on {dataset}").info
        client.log_batch(
            run.run_id,
            [
                Metric(metric_name(name), value, run.start_time, 0)
                for name, value in metrics.items()
            ],
            [Param(name, str(value)) for name, value in params.items()],
        )
        client.set_terminated(run.run_id)
        write_json(receipt, {"experiment": "benchmarks", "run_id": run.run_id})
