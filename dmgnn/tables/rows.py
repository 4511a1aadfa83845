"""One row of numbers for each model of a comparison. The CSV file is these rows as they are."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import polars as pl

from dmgnn.errors import DmgnnError
from dmgnn.evaluation.intervals import paired_interval
from dmgnn.evaluation.metrics import flat_breakdowns
from dmgnn.evaluation.seeds import mean_and_spread
from dmgnn.tables.paper import Reported

Row = dict[str, Any]

COUNTS = ("questions", "questions_without_graph", "images_seen_in_training")
GQA_METRICS = ("validity", "plausibility", "consistency", "distribution")
OTHER_METRICS = (*GQA_METRICS, "coverage", "calibration_error")


def scores(runs: list[dict[str, Any]]) -> Row:
    """From the metric files of one model's seeds."""
    parts = [flat_breakdowns(run) for run in runs]
    typed = {name: mean_and_spread([run[name]["accuracy"] for run in parts]) for name in parts[0]}
    others = {name: mean_and_spread([run[name] for run in runs]) for name in OTHER_METRICS}
    accuracy, spread = mean_and_spread([run["accuracy"] for run in runs])
    return {
        "seeds": len(runs),
        "accuracy": accuracy,
        "accuracy_std": spread,
        **{name: value for name, (value, _) in typed.items()},
        **{name: max(run[name] for run in runs) for name in COUNTS},
        **{f"questions_{name}": part["questions"] for name, part in parts[0].items()},
        **{name: value for name, (value, _) in others.items()},
        # Only consistency's count differs between seeds: it is over right answers.
        **{f"questions_{name}": min(run["counts"][name] for run in runs) for name in GQA_METRICS},
        **{f"{name}_std": value for name, (_, value) in (typed | others).items()},
    }


def correctness(answers: list[Path]) -> pl.DataFrame:
    """Each question's accuracy, averaged over one model's seeds."""
    seeds = pl.scan_parquet(answers, glob=False).group_by("question_id", "image_id")
    return seeds.agg(pl.col("accuracy").mean()).sort("question_id").collect()


def difference(own: pl.DataFrame, reference: pl.DataFrame, place: str) -> Row:
    """Of two results of `correctness`."""
    if not own["question_id"].equals(reference["question_id"]):
        raise DmgnnError(f"{place} were scored on different questions")
    if own is reference or own.is_empty():
        return dict.fromkeys(["difference", "difference_low", "difference_high"])
    gaps = (own["accuracy"] - reference["accuracy"]).to_numpy()
    low, high = paired_interval(gaps, own["image_id"].to_numpy())
    return {"difference": float(gaps.mean()), "difference_low": low, "difference_high": high}


def paper_columns(reported: Reported | None) -> Row:
    dataset, figures = reported or (None, {})
    by_type = {f"reported_{name}": value for name, value in figures.items() if name != "accuracy"}
    return {"reported": figures.get("accuracy"), "reported_on": dataset, **by_type}
