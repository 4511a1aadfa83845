"""What changed from one run, A, to another, B: settings, metrics and single answers."""

from __future__ import annotations

from typing import Any

import polars as pl

from dmgnn.errors import DmgnnError
from dmgnn.evaluation.intervals import paired_interval
from dmgnn.evaluation.metrics import MAIN_TYPES, MEANS
from dmgnn.tracking.experiment import with_allowed_names
from dmgnn.tracking.lookup import Found
from dmgnn.tracking.seeds import ANSWERS, DATA, shared_params, summed_up

_QUESTION = ["question_id", "image_id", "question", "answer"]
# No means of a value per question, so they get no interval.
_OTHERS = ("distribution", "calibration_error", "parameters", "questions_per_second")


def _require_same_questions(a: pl.DataFrame, b: pl.DataFrame, whose: str) -> None:
    if not a.select(_QUESTION).equals(b.select(_QUESTION)):
        shared = len(a.join(b, on=_QUESTION, how="semi"))
        raise DmgnnError(
            f"{whose} were scored on different questions: {len(a):,} and {len(b):,}, with "
            f"{shared:,} in common"
        )


def _read_answers(run: Found) -> list[pl.DataFrame]:
    columns = [*_QUESTION, *MAIN_TYPES, "prediction", "confidence", *MEANS]
    seeds = [
        pl.read_parquet(seed.evaluation_folder / ANSWERS, columns=columns, glob=False).sort(
            "question_id"
        )
        for seed in run.seeds
    ]
    if seeds[0].is_empty():
        raise DmgnnError(f"{run.label!r} has no scores, because its questions have no answers")
    for other in seeds[1:]:
        _require_same_questions(seeds[0], other, f"the seeds of {run.label!r}")
    return seeds


def _params(run: Found) -> dict[str, Any]:
    seeds = sorted(seed.params["seed"] for seed in run.seeds)
    params = shared_params(run.seeds)
    # A model's folder may still hold seeds that the config no longer asks for.
    for name, value in run.seeds[0].params.items():
        if name not in ("seed", "device", "kernel") and params[name] != value:
            raise DmgnnError(f"the seeds of {run.label!r} differ in {name}; name one seed")
    return params | {"seeds": seeds}


def _settings(a: dict[str, Any], b: dict[str, Any]) -> dict[str, Any]:
    changed = [name for name in a if name in b and a[name] != b[name]]
    return {
        "settings": {k: {"a": a[k], "b": b[k]} for k in changed if not k.startswith(DATA)},
        "only_a": {name: value for name, value in a.items() if name not in b},
        "only_b": {name: value for name, value in b.items() if name not in a},
        "data": [name.removeprefix(DATA) for name in changed if name.startswith(DATA)],
    }


def _over_seeds(seeds: list[pl.DataFrame], column: str) -> pl.Series:
    return pl.select(
        pl.mean_horizontal(seed[column].alias(str(i)) for i, seed in enumerate(seeds))
    ).to_series()


def _interval(a: list[pl.DataFrame], b: list[pl.DataFrame], column: str, among: pl.Series) -> Any:
    if any(seed[column].filter(among).has_nulls() for seed in (*a, *b)):
        return None  # consistency counts the questions that each seed got right: nothing pairs
    difference = (_over_seeds(b, column) - _over_seeds(a, column)).filter(among)
    images = a[0]["image_id"].rank("dense").filter(among)
    return list(paired_interval(difference.to_numpy(), images.to_numpy()))


def _metrics(runs: list[Found], a: list[pl.DataFrame], b: list[pl.DataFrame]) -> dict[str, Any]:
    subsets = {name: (name, a[0][name].is_not_null() | b[0][name].is_not_null()) for name in MEANS}
    for kind in MAIN_TYPES:
        for value in a[0][kind].drop_nulls().unique().sort():
            subsets[f"accuracy_{kind}_{value}"] = "accuracy", a[0][kind].eq_missing(value)
    subsets = with_allowed_names(subsets)
    (means_a, spreads_a), (means_b, spreads_b) = (summed_up(run.seeds) for run in runs)
    rows: dict[str, dict[str, Any]] = {
        name: {
            "a": means_a[name],
            "b": means_b[name],
            "a_std": spreads_a.get(name),
            "b_std": spreads_b.get(name),
            "difference": means_b[name] - means_a[name],
            "interval": None,
            "questions": None,
        }
        for name in (*subsets, *_OTHERS)
        if name in means_a and name in means_b
    }
    for name, (column, among) in subsets.items():
        if name in rows and (interval := _interval(a, b, column, among)):
            rows[name] |= {"interval": interval, "questions": int(among.sum())}
    return rows


def _verdicts(seeds: list[pl.DataFrame], side: str) -> pl.DataFrame:
    """For each question: how many seeds are right, and what most of them say, how surely."""
    said = pl.concat(
        seed.select("prediction", "confidence", right=pl.col("accuracy") > 0).with_row_index()
        for seed in seeds
    )
    votes = said.group_by("index", "prediction").agg(
        pl.col("confidence").mean(), pl.col("right").sum(), votes=pl.len()
    )
    # Among answers with equal votes a wrong one wins: a question is right only by a majority.
    votes = votes.with_columns(seeds_right=pl.col("right").sum().over("index")).sort(
        "index",
        pl.col("right") * 2 > len(seeds),
        pl.col("right") == 0,
        "votes",
        "confidence",
        "prediction",
    )
    shown = votes.unique("index", keep="last", maintain_order=True)
    return shown.select("prediction", "confidence", "seeds_right").select(
        pl.all().name.prefix(f"{side}_")
    )


def _flips(a: list[pl.DataFrame], b: list[pl.DataFrame], limit: int | None) -> dict[str, Any]:
    both = a[0].select(_QUESTION).hstack(_verdicts(a, "a")).hstack(_verdicts(b, "b"))
    share_a, share_b = pl.col("a_seeds_right") / len(a), pl.col("b_seeds_right") / len(b)
    clearest = both.sort(
        (share_b - share_a).abs(),
        pl.sum_horizontal("a_confidence", "b_confidence"),
        descending=True,
        maintain_order=True,
    )
    flips = {
        "fixed": clearest.filter(share_a < 0.5, share_b > 0.5),
        "broken": clearest.filter(share_a > 0.5, share_b < 0.5),
    }
    return {
        name: {"count": len(rows), "questions": rows[:limit].to_dicts()}
        for name, rows in flips.items()
    }


def compare(a: Found, b: Found, limit: int | None) -> dict[str, Any]:
    """`limit` is the most questions to list each way. docs/tracking.md describes the result."""
    try:
        settings = _settings(_params(a), _params(b))
        first, second = _read_answers(a), _read_answers(b)
        _require_same_questions(first[0], second[0], f"{a.label!r} and {b.label!r}")
        metrics = _metrics([a, b], first, second)
    except (ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
        cause = " ".join(str(error).split())
        raise DmgnnError(f"{a.label!r} or {b.label!r} has a damaged file: {cause}") from error
    sides = {
        side: {
            "dataset": run.dataset,
            "name": run.name,
            "from": run.origin,
            "seeds": len(run.seeds),
        }
        for side, run in (("a", a), ("b", b))
    }
    counts = {"questions": len(first[0]), "images": first[0]["image_id"].n_unique()}
    return sides | counts | settings | {"metrics": metrics} | _flips(first, second, limit)
