"""The workflow's job that scores one run on the reported split."""

from __future__ import annotations

from pathlib import Path

import polars as pl
import pyarrow.compute as pc

from dmgnn.datasets.roles import VAL
from dmgnn.evaluation.calibration import calibration_error
from dmgnn.evaluation.metrics import (
    CHOICES_PER_BATCH,
    QUESTION_COLUMNS,
    REPORTED,
    Scores,
    accuracy_by,
    evaluate,
    require_predictions,
)
from dmgnn.files import read_json, replacing, write_json
from dmgnn.parquet import open_table, read_table


def _coverage(answers: pl.DataFrame, listed: list[str]) -> float | None:
    if answers.is_empty() or not listed:  # a multiple-choice model has no list
        return None
    return 100 * float(answers["answer"].is_in(listed).sum()) / len(answers)


def _extra_scores(extra: pl.DataFrame, predictions: pl.DataFrame, origin: str) -> Scores:
    sets = extra.select("question_id", "extra")
    answers = evaluate(extra, predictions, origin=origin).answers
    return accuracy_by(answers.join(sets, on="question_id"), pl.col("extra"))


def score_val(
    questions: Path,
    choices: Path,
    images: Path,
    folder: Path,
    predictions: Path,
    overlap: Path,
    metrics: Path,
    answers: Path,
    submission: Path,
) -> None:
    table = read_table(questions, [*QUESTION_COLUMNS, "split", "extra"])
    asked = pl.DataFrame(table.filter(pc.field("split") == VAL))
    del table
    has_graph = pl.col("image_id").is_in(pl.DataFrame(read_table(images))["image_id"].implode())
    is_own = pl.col("extra").is_null()
    own, predicted = asked.filter(is_own, has_graph), pl.DataFrame(read_table(predictions))
    lists = map(pl.DataFrame, open_table(choices).iter_batches(CHOICES_PER_BATCH))
    scored = evaluate(own, predicted, lists, str(predictions))

    submitted = own.select("question_id").join(
        predicted, on="question_id", how="left", maintain_order="left"
    )
    require_predictions(submitted, str(predictions))
    # Without answers there are no reported questions, and it is the submission that has gaps.
    wanted = REPORTED if own["answer"].count() else pl.lit(True)
    about_run = {
        "questions_without_graph": len(asked.filter(is_own, wanted, ~has_graph)),
        "images_seen_in_training": sum(read_json(overlap).values()),
        "coverage": _coverage(scored.answers, read_json(folder / "answers.json")),
        "calibration_error": calibration_error(scored.answers),
        "extra": _extra_scores(asked.filter(~is_own, has_graph), predicted, str(predictions)),
    }
    write_json(metrics, scored.metrics | about_run)
    with replacing(answers) as draft:
        scored.answers.write_parquet(draft)
    with replacing(submission) as draft:
        submitted.select(questionId="question_id", prediction="prediction").write_json(draft)
