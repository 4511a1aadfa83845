"""Gives each image its role, setting part of train aside, and counts the questions left out."""

from __future__ import annotations

import logging
from pathlib import Path

import polars as pl

from dmgnn.datasets.hashing import unit_hash
from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.datasets.writing import write_report
from dmgnn.errors import DmgnnError
from dmgnn.parquet import write_table

log = logging.getLogger(__name__)

_ROLES = (TRAIN, HOLDOUT, VAL)


def image_roles(graphs: pl.DataFrame, asked: pl.DataFrame, holdout: float) -> pl.DataFrame:
    """A graph of no split takes its questions', and without any it has no role."""

    def in_split(split: str) -> pl.Expr:
        asked_about = pl.col("image_id").is_in(asked.filter(split=split)["image_id"].implode())
        return pl.col("split").eq_missing(split) | asked_about

    if HOLDOUT in asked["split"]:  # the dataset has set its own aside
        set_aside = in_split(HOLDOUT)
    else:
        drawn = pl.Series([unit_hash(image_id) for image_id in graphs["image_id"]])
        set_aside = in_split(TRAIN) & pl.lit(drawn < holdout)
    return graphs.select(
        "image_id",
        role=pl.when(in_split(VAL))
        .then(pl.lit(VAL))
        .when(set_aside)
        .then(pl.lit(HOLDOUT))
        .when(in_split(TRAIN))
        .then(pl.lit(TRAIN)),
    ).drop_nulls()


def assign_roles(scenes: Path, questions: Path, holdout: float, images: Path, report: Path) -> None:
    """Training images whose hash is under `holdout` are set aside."""
    asked = (
        pl.scan_parquet(questions, glob=False)
        .group_by("image_id", "split", own=pl.col("extra").is_null())
        .agg(questions=pl.len(), unanswered=pl.col("answer").null_count())
        .collect(engine="streaming")
    )
    graphs = pl.read_parquet(scenes, columns=["image_id", "split"], glob=False)
    roles = image_roles(graphs, asked, holdout)
    asked = asked.join(roles, on="image_id", how="left", validate="m:1")

    def count(*conditions: pl.Expr, column: str = "questions") -> int:
        return int(asked.filter(*conditions)[column].sum())

    role, in_train = pl.col("role"), pl.col("split") != VAL
    lacking = asked.filter(role.is_null())["image_id"].unique().sort()
    summary = {
        "images": {name: len(roles.filter(role=name)) for name in _ROLES},
        "questions": {
            name: count(role == name, pl.col("own"), ~in_train if name == VAL else in_train)
            for name in _ROLES
        },
        "left out": {
            "train questions without a graph": count(role.is_null(), in_train),
            "val questions without a graph": count(role.is_null(), ~in_train),
            "train questions on a val image": count(role == VAL, in_train),
            "questions without an answer": count(role.is_not_null(), column="unanswered"),
        },
        "unmatched": {
            "images with questions and no graph": len(lacking),
            "graphs that no question asks about": len(graphs.join(asked, "image_id", "anti")),
        },
    }
    write_report(report, summary)
    if len(lacking):
        log.warning(
            f"{count(role.is_null()):,} of {asked['questions'].sum():,} questions have no scene "
            f"graph, and are neither learned from nor scored; the first image is {lacking[0]!r}"
        )
    for name, total in summary["questions"].items():
        if not total:
            report.unlink()
            drawn = name == HOLDOUT and HOLDOUT not in asked["split"]
            hint = "check that the image ids match" if len(lacking) else "add images"
            hint = "raise `holdout`" if drawn else hint
            raise DmgnnError(f"no {name} question has a scene graph; {hint}")
    write_table(images, "images", roles.to_arrow())
