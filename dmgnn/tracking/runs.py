"""One MLflow run per model and seed, logged from files, so that no training waits on a server."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from dmgnn.evaluation.metrics import flat_breakdowns
from dmgnn.files import read_json, sha256, write_json
from dmgnn.tracking.store import metric_name, open_experiment

_IDENTITY = "dmgnn.training_sha256"
_CURVES = ("loss", "holdout_accuracy", "learning_rate")


def _final_metrics(training: dict[str, Any], scores: dict[str, Any]) -> dict[str, float]:
    facts = ("questions_per_second", "parameters", "best_epoch")
    return {
        **{name: value for name, value in scores.items() if name != "by"},
        **{f"accuracy_{name}": part["accuracy"] for name, part in flat_breakdowns(scores).items()},
        **{name: training[name] for name in facts},
        "training_seconds": training["finished"] - training["started"],
    }


def log_run(
    dataset: str, description: str, model: str, folder: Path, metrics: Path, receipt: Path
) -> None:
    """Logging one training twice updates its run; a new training makes a new run."""
    with open_experiment(dataset) as (client, experiment):
        from mlflow.entities import Metric, Param, RunTag

        record = folder / "training.json"
        training, identity = read_json(record), sha256(record)
        started, finished = (int(1000 * training[moment]) for moment in ("started", "finished"))
        earlier = client.search_runs([experiment], f"tags.`{_IDENTITY}` = '{identity}'")
        name = f"{model} seed{training['seed']}"
        run = (
            earlier[0]
            if earlier
            else client.create_run(experiment, started, {_IDENTITY: identity}, name)
        )

        params = {
            "dataset": dataset,
            "model": model,
            **training["settings"],
            **{name: training[name] for name in ("seed", "device", "kernel", "threads")},
            **{f"sha256_{name}": value for name, value in training["data_sha256"].items()},
        }
        tags = {
            "mlflow.note.content": description,
            "mlflow.source.name": "dmgnn",
            "mlflow.source.git.commit": training["commit"],
            **{f"version_{name}": value for name, value in training["versions"].items()},
        }
        curves = [
            Metric(name, epoch[name], finished, step)
            for step, epoch in enumerate(training["history"], 1)
            for name in _CURVES
        ]
        now = int(1000 * time.time())
        final = _final_metrics(training, read_json(metrics))
        run_id = run.info.run_id
        client.log_batch(
            run_id,
            curves + [Metric(metric_name(name), value, now, 0) for name, value in final.items()],
            [Param(name, str(value)) for name, value in params.items()],
            [RunTag(name, value) for name, value in tags.items() if value],
        )
        client.set_terminated(run_id, end_time=finished)
        write_json(receipt, {"experiment": dataset, "run_id": run_id})
