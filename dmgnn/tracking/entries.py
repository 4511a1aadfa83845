"""What the run of a seed, of a model and of a report holds."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from dmgnn.evaluation.metrics import METRICS as SCORES
from dmgnn.files import digest, sha256
from dmgnn.spreadsheets import inert_csv
from dmgnn.tracking.experiment import NOTE, PARENT, Entry
from dmgnn.tracking.seeds import (
    ANSWERS,
    METRICS,
    TRAINING,
    Seed,
    mean_curves,
    shared_params,
    summed_up,
)

# The tags by which each kind of run is found again.
TRAINING_TAG = "dmgnn.training_sha256"
SEEDS_TAG = "dmgnn.seeds_sha256"
REPORT_TAG = "dmgnn.report_sha256"

_COMMIT = "mlflow.source.git.commit"
_PREVIEW_ROWS = 500  # as many as the UI shows of a CSV file


def _files(seed: Seed, scratch: Path) -> list[Path]:
    answers = seed.evaluation_folder / ANSWERS
    files = [seed.model_folder / TRAINING, seed.evaluation_folder / METRICS, answers]
    first = pl.read_parquet(answers, n_rows=_PREVIEW_ROWS, glob=False)
    if first.is_empty():
        return [*files, seed.evaluation_folder / "submission.json"]
    preview = scratch / "answers-preview.csv"  # the UI cannot show Parquet
    shown = first.select("question", "answer", "prediction", "confidence", "question_id")
    preview.write_text(inert_csv(shown, decimals=3), encoding="utf-8")
    return [*files, preview]


def seed_entry(
    dataset: str, description: str, model: str, seed: Seed, parent_id: str, scratch: Path
) -> Entry:
    training = seed.training
    return Entry(
        f"{model} seed{training['seed']}",
        "seed",
        params={"dataset": dataset, "model": model, **seed.params},
        metrics=seed.metrics,
        curves=seed.curves,
        tags={
            TRAINING_TAG: seed.identity,
            PARENT: parent_id,
            NOTE: description,
            _COMMIT: training["commit"],
            **{name: training.get(name) for name in ("threads", "devices", "resumes")},
            **{f"version_{name}": value for name, value in training["versions"].items()},
        },
        files=dict.fromkeys(_files(seed, scratch)),
        started=training["started"],
        finished=training["finished"],
    )


def model_entry(dataset: str, description: str, model: str, seeds: list[Seed]) -> Entry:
    means, spreads = summed_up(seeds)
    # The UI sorts by name and charts a prefix apart, so these do not come between the means.
    spreads = {
        "accuracy_std" if name == "accuracy" else f"std/{name}": spread
        for name, spread in spreads.items()
        if name.startswith(SCORES)
    }
    commits = {seed.training["commit"] for seed in seeds}
    return Entry(
        model,
        "model",
        params={"dataset": dataset, "model": model, "seeds": len(seeds), **shared_params(seeds)},
        metrics=means | spreads,
        curves=mean_curves(seeds),
        tags={
            SEEDS_TAG: digest([seed.identity for seed in seeds]),
            NOTE: description,
            _COMMIT: commits.pop() if len(commits) == 1 else None,
        },
        started=min(seed.training["started"] for seed in seeds),
        finished=max(seed.training["finished"] for seed in seeds),
    )


def report_entry(dataset: str, description: str, comparison: str, reports: list[Path]) -> Entry:
    return Entry(
        f"{comparison} report",
        "report",
        params={"dataset": dataset},
        tags={
            REPORT_TAG: digest([comparison, *map(sha256, reports)]),
            NOTE: description,
        },
        # Under their folders within results/<dataset>/.
        files={path: "/".join(path.parent.parts[2:]) for path in reports},
    )
