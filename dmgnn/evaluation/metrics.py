"""GQA's metrics, on the balanced questions that have an answer. docs/evaluation.md defines them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import polars as pl

from dmgnn.errors import DmgnnError

Scores = dict[str, dict[str, Any]]  # by name: accuracy and questions

# Each is the mean of the column of that name in `Evaluation.answers`.
MEANS = ("accuracy", "binary", "open", "validity", "plausibility", "consistency")
METRICS = (*MEANS, "distribution")
TYPES = ("structural", "semantic", "detailed", "kind", "steps", "words")
# The types that tables, figures and MLflow show. The others have too many values.
MAIN_TYPES = ("structural", "semantic", "kind")
QUESTION_COLUMNS = [
    *("question_id", "image_id", "question", "answer", "is_balanced", "group", "entailed"),
    *(name for name in TYPES if name != "words"),
]
REPORTED = pl.col("is_balanced") & pl.col("answer").is_not_null()
CHOICES_PER_BATCH = 8192

_RIGHT = pl.col("prediction") == pl.col("answer")
_OPEN = pl.col("structural") == "query"
_COMMON_ANSWERS = ["color", "material", "shape"]  # of "What do these two have in common?"
_NEEDS = {
    "accuracy": "no balanced question has an answer",
    "binary": "no question has a structural type other than query",
    "open": "no question has the structural type query",
    "validity": "no question has a list of valid answers in a choices file",
    "plausibility": "no question has a list of plausible answers in a choices file",
    "consistency": "no rightly answered question entails another",
    "distribution": "no question has a global group",
}


class Evaluation(NamedTuple):
    metrics: dict[str, Any]
    answers: pl.DataFrame  # a row per reported question; a mean's column is null where it is unused


def _percent(truth: pl.Expr) -> pl.Expr:
    return truth.cast(pl.Float64) * 100


def require_predictions(rows: pl.DataFrame, origin: str, what: str = "questions") -> None:
    missing = rows.filter(pl.col("prediction").is_null())["question_id"].unique(maintain_order=True)
    if len(missing):
        raise DmgnnError(
            f"{origin}: {len(missing):,} {what} have no prediction, such as {missing[0]!r}"
        )


def _among_choices(answers: pl.DataFrame, choices: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Reduces each batch as it comes, since GQA's lists of choices take gigabytes."""

    def among(column: str) -> pl.Expr:
        return _percent(
            pl.when(pl.col("detailed").str.contains("Common"), pl.col(column).is_not_null())
            .then(pl.col("prediction").is_in(_COMMON_ANSWERS))
            .otherwise(pl.col(column).list.contains(pl.col("prediction")))
        )

    asked = answers.select("question_id", "prediction", "detailed")
    empty = {"question_id": pl.String, "validity": pl.Float64, "plausibility": pl.Float64}
    parts = (
        batch.join(asked, on="question_id").select(
            "question_id", validity=among("valid"), plausibility=among("plausible")
        )
        for batch in choices
    )
    return pl.concat([pl.DataFrame(schema=empty), *parts])


def _consistency(asked: pl.DataFrame, origin: str) -> tuple[pl.DataFrame, str | None]:
    """Each rightly answered question's accuracy on those it entails, or why that is unknown."""
    pairs = (
        asked.filter(REPORTED, pl.col("entailed").list.len() > 0)
        .select(source="question_id", question_id="entailed", counts=_RIGHT)
        .explode("question_id")
        .filter(pl.col("source") != pl.col("question_id"))
        .join(
            asked.select("question_id", "answer", "prediction", "is_balanced"),
            on="question_id",
            how="left",
            maintain_order="left",
        )
    )
    unbalanced = asked.filter(~pl.col("is_balanced"))["prediction"]
    reason = None
    # The entailed questions that happen to be balanced would give another, biased, number.
    if pairs["answer"].has_nulls():
        reason = "some entailed questions are absent; it needs the `all` file"
    elif not pairs["is_balanced"].all() and unbalanced.is_null().all():
        reason = "the unbalanced questions have no predictions"
    pairs = pairs.clear() if reason else pairs.filter("counts")
    require_predictions(pairs, origin, "entailed questions")
    return pairs.group_by(question_id="source").agg(consistency=_percent(_RIGHT).mean()), reason


def _distribution(grouped: pl.DataFrame) -> float | None:
    if grouped.is_empty():
        return None
    gold = grouped.group_by("group", "answer").len("gold").cast({"gold": pl.Float64})
    predicted = grouped.group_by("group", answer="prediction").len("predicted")
    error = pl.col("predicted").fill_null(0) - pl.col("gold")
    groups = (
        gold.join(predicted, on=["group", "answer"], how="left")
        .sort("group", "answer")  # a fixed order of summing, so that reruns agree to the last digit
        .group_by("group", maintain_order=True)
        .agg(chi_square=(error**2 / pl.col("gold")).sum(), size=pl.col("gold").sum())
    )
    return float((groups["chi_square"] * groups["size"]).sum()) / len(grouped) / 100


def accuracy_by(answers: pl.DataFrame, key: pl.Expr) -> Scores:
    groups = answers.group_by(name=key).agg(pl.col("accuracy").mean(), questions=pl.len())
    return {str(row.pop("name")): row for row in groups.drop_nulls().sort("name").to_dicts()}


def evaluate(
    questions: pl.DataFrame,
    predictions: pl.DataFrame,
    choices: Iterable[pl.DataFrame] = (),
    origin: str = "the predictions",
) -> Evaluation:
    """Ids are unique within each input. `origin` names the predictions in errors."""
    asked = questions.join(predictions, on="question_id", how="left", maintain_order="left")
    answers = asked.filter(REPORTED)
    require_predictions(answers, origin)
    consistency, unknown = _consistency(asked, origin)
    answers = answers.with_columns(
        words=pl.col("question").str.count_matches(r"\S+"),
        accuracy=_percent(_RIGHT),
        binary=pl.when(~_OPEN).then(_percent(_RIGHT)),
        open=pl.when(_OPEN).then(_percent(_RIGHT)),
    )
    for part in (_among_choices(answers, choices), consistency):
        answers = answers.join(part, on="question_id", how="left", maintain_order="left")

    grouped = answers.drop_nulls("group")
    counts = {name: answers[name].count() for name in MEANS} | {"distribution": len(grouped)}
    needs = _NEEDS | ({"consistency": unknown} if unknown else {})
    form = pl.when(_OPEN).then(pl.lit("open")).when(~_OPEN).then(pl.lit("binary"))
    metrics = {
        **{name: answers[name].mean() for name in MEANS},
        "distribution": _distribution(grouped),
        "questions": len(answers),
        "counts": counts,
        "not_available": {name: needs[name] for name, count in counts.items() if not count},
        "by": {"form": accuracy_by(answers, form)}
        | {name: accuracy_by(answers, pl.col(name)) for name in TYPES},
    }
    shown = ["question_id", "image_id", "question", "answer", *predictions.columns[1:]]
    return Evaluation(metrics, answers.select(*shown, *TYPES, *MEANS))


def flat_breakdowns(metrics: dict[str, Any]) -> Scores:
    """Under the names that tables and MLflow use."""
    by = metrics["by"]
    typed = {f"{kind}_{name}": part for kind in MAIN_TYPES for name, part in by[kind].items()}
    extra = {f"extra_{name}": part for name, part in metrics.get("extra", {}).items()}
    return {**by["form"], **typed, **extra}


def flat_metrics(metrics: dict[str, Any]) -> dict[str, float]:
    """Every number of a run that is available and worth logging, under a flat name."""
    return {
        **{name: value for name, value in metrics.items() if isinstance(value, int | float)},
        **{f"accuracy_{name}": part["accuracy"] for name, part in flat_breakdowns(metrics).items()},
    }
