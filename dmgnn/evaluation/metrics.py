"""Accuracy as GQA defines it: exact matches on the balanced questions, in percent."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import polars as pl

from dmgnn.datasets.roles import VAL
from dmgnn.errors import DmgnnError
from dmgnn.files import read_json, write_json

Scores = dict[str, dict[str, Any]]  # by name: accuracy and questions

_BREAKDOWNS = {
    "form": pl.when(pl.col("structural") == "query")
    .then(pl.lit("open"))
    .when(pl.col("structural").is_not_null())
    .then(pl.lit("binary")),
    "structural": pl.col("structural"),
    "semantic": pl.col("semantic"),
    "detailed": pl.col("detailed"),
}


def score(questions: pl.DataFrame, predictions: pl.DataFrame) -> dict[str, Any]:
    """A breakdown covers the questions that have that kind of type, and gives their counts."""
    scored = questions.filter("is_balanced", pl.col("answer").is_not_null()).join(
        predictions, on="question_id", how="left", validate="1:1", maintain_order="left"
    )
    if scored.is_empty():
        raise DmgnnError("no balanced question has an answer, so there is nothing to score")
    missing = scored.filter(pl.col("prediction").is_null())["question_id"]
    if len(missing):
        raise DmgnnError(f"{len(missing):,} questions have no prediction, such as {missing[0]!r}")
    measures = {
        "accuracy": 100 * (pl.col("prediction") == pl.col("answer")).mean(),
        "questions": pl.len(),
    }

    def breakdown(key: pl.Expr) -> Scores:
        groups = scored.group_by(name=key).agg(**measures).drop_nulls("name").sort("name")
        return {row.pop("name"): row for row in groups.to_dicts()}

    by = {kind: breakdown(key) for kind, key in _BREAKDOWNS.items()}
    return scored.select(**measures).row(0, named=True) | {"by": by}


def score_val(
    questions: Path, images: Path, predictions: Path, overlap: Path, metrics: Path
) -> None:
    own = pl.scan_parquet(questions, glob=False).filter(pl.col("extra").is_null(), split=VAL)
    asked = own.collect()
    with_graph = asked.join(pl.read_parquet(images, glob=False), on="image_id", how="semi")
    scores = score(with_graph, pl.read_parquet(predictions, glob=False))
    context = {
        "questions_without_graph": len(asked) - len(with_graph),
        "images_seen_in_training": sum(read_json(overlap).values()),
    }
    write_json(metrics, context | scores)


def flat_breakdowns(metrics: dict[str, Any]) -> Scores:
    """Under the names that tables and MLflow use. Detailed types are too many for either."""
    by = metrics["by"]
    typed = {f"{k}_{name}": v for k in ("structural", "semantic") for name, v in by[k].items()}
    return {**by["form"], **typed}
