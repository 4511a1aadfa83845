"""Which images may be learned from. Everything that learns selects its data through this."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dmgnn.parquet import read_table

TRAIN, HOLDOUT, VAL = "train", "holdout", "val"


def image_ids(images: Path, role: str) -> pa.Array:
    table = read_table(images)
    return table.filter(pc.field("role") == role)["image_id"].combine_chunks()


def question_filter(images: Path, role: str, with_extra: bool = False) -> Any:
    """An Arrow filter for the questions of a role. The reported split is never learned from."""
    chosen = pc.field("image_id").isin(image_ids(images, role))
    chosen &= (pc.field("split") == VAL) if role == VAL else (pc.field("split") != VAL)
    return chosen if with_extra else chosen & pc.field("extra").is_null()


FILTER_COLUMNS = ["image_id", "split", "extra"]


def read_questions(
    questions: Path, images: Path, role: str, columns: list[str], with_extra: bool = False
) -> pa.Table:
    table = read_table(questions, list(dict.fromkeys(columns + FILTER_COLUMNS)))
    return table.filter(question_filter(images, role, with_extra)).select(columns)
