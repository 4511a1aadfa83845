"""Gives each image its role, setting part of train aside, and counts the questions left out."""

from __future__ import annotations

import hashlib
import logging
from pathlib import Path

import polars as pl

from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.errors import DmgnnError
from dmgnn.files import write_json
from dmgnn.parquet import write_table

log = logging.getLogger(__name__)


def unit_hash(image_id: str) -> float:
    """A number in [0, 1) from the id alone, so that adding images moves no other one."""
    return int.from_bytes(hashlib.sha256(image_id.encode()).digest()[:6]) / 2**48


def assign_roles(scenes: Path, questions: Path, holdout: float, images: Path, report: Path) -> None:
    """`holdout` is the share of the training images that is set aside."""
    asked = (
        pl.scan_parquet(questions, glob=False)
        .group_by("image_id", "split", own=pl.col("extra").is_null())
        .agg(questions=pl.len(), unanswered=pl.col("answer").null_count())
        .collect(engine="streaming")
    )
    graphs = pl.read_parquet(scenes, columns=["image_id", "split"], glob=False)
    drawn = pl.Series([unit_hash(image_id) for image_id in graphs["image_id"]])
    asked_in_val = pl.col("image_id").is_in(asked.filter(split=VAL)["image_id"].implode())
    roles = graphs.select(
        "image_id",
        role=pl.when((pl.col("split") == VAL) | asked_in_val)
        .then(pl.lit(VAL))
        .when(drawn < holdout)
        .then(pl.lit(HOLDOUT))
        .otherwise(pl.lit(TRAIN)),
    )
    asked = asked.join(roles, on="image_id", how="left", validate="m:1")

    def count(*conditions: pl.Expr, column: str = "questions") -> int:
        return int(asked.filter(*conditions)[column].sum())

    role, in_train = pl.col("role"), pl.col("split") == TRAIN
    summary = {
        "images": {name: len(roles.filter(role=name)) for name in (TRAIN, HOLDOUT, VAL)},
        "questions": {
            name: count(role == name, pl.col("own"), ~in_train if name == VAL else in_train)
            for name in (TRAIN, HOLDOUT, VAL)
        },
        "left out": {
            "train questions without a graph": count(role.is_null(), in_train),
            "val questions without a graph": count(role.is_null(), ~in_train),
            "train questions on a val image": count(role == VAL, in_train),
            "questions without an answer": count(role.is_not_null(), column="unanswered"),
        },
    }
    for title, counts in summary.items():
        log.info("%s: %s", title, ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    for name, total in summary["questions"].items():
        if not total:
            hint = "raise `holdout`" if name == HOLDOUT else "check that the image ids match"
            raise DmgnnError(f"no {name} question has a scene graph; {hint}")
    write_table(images, "images", roles.to_arrow())
    write_json(report, summary)
