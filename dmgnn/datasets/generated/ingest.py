"""The question table of a dataset that has graphs and no questions."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from dmgnn.datasets.generated.records import question_records
from dmgnn.datasets.gqa import question_rows
from dmgnn.datasets.own.splits import draw
from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.datasets.vg_questions import drawn_split
from dmgnn.datasets.writing import write_report, write_rows
from dmgnn.parquet import Row, open_table, read_table

_PER_IMAGE = 10


def _scenes_of(scenes: Path, split: str, drawn: dict[str, str]) -> Iterator[pa.RecordBatch]:
    for batch in open_table(scenes).iter_batches(4096):
        pairs = zip(batch["image_id"].to_pylist(), batch["split"].to_pylist(), strict=True)
        yield batch.filter(
            [(own or drawn.get(id_) or drawn_split(id_)) == split for id_, own in pairs]
        )


def ingest_questions(scenes: Path, table: Path, report: Path, holdout: float | None = None) -> None:
    """With `holdout`, it also sets that share aside, and leaves no split of few images empty."""
    counts: Counter[str] = Counter()
    drawn = {}
    if holdout:
        drawn = draw(read_table(scenes, ["image_id"])["image_id"].to_pylist(), holdout)

    def rows() -> Iterator[Row]:
        for split in (TRAIN, HOLDOUT, VAL):  # apart, so that no label of val is a decoy in train
            batches = _scenes_of(scenes, split, drawn)
            records = question_records(batches, _PER_IMAGE, random.Random(split))
            for row in question_rows(records, "generated"):
                counts[f"generated {split}"] += 1
                yield row | {"split": split}

    write_rows(table, "questions", rows(), [scenes])
    write_report(report, {"questions": counts})
