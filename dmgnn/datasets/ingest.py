"""Archives to the scene and question tables, a batch at a time."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dmgnn.datasets import gqa
from dmgnn.datasets.archives import describe
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.errors import DmgnnError
from dmgnn.files import write_json
from dmgnn.parquet import Row, open_table, row_batches, table_writer
from dmgnn.progress import progress_bar

log = logging.getLogger(__name__)

SCENES_PER_BATCH = 1024
QUESTIONS_PER_BATCH = 16384


def ingest_scenes(archive: Path, members: dict[str, str], table: Path, report: Path) -> None:
    """`members` names the JSON file of each split."""
    repairs: Counter[str] = Counter()
    counts: Counter[str] = Counter()

    def rows() -> Iterator[Row]:
        for split, member in members.items():
            records = keyed_records(archive, member, holds_ids=True)
            for row in gqa.scene_rows(records, describe(archive, member), repairs):
                counts[split] += 1
                yield row | {"split": split}

    _write(table, "scenes", "image_id", rows(), SCENES_PER_BATCH, [archive])
    _report(report, {"graphs": counts, "repairs": repairs})


def ingest_questions(
    archives: list[Path], sets: list[dict[str, Any]], table: Path, report: Path
) -> None:
    """Each archive has a set: its `members` by split, and its name as `extra` or None."""
    counts: Counter[str] = Counter()

    def rows() -> Iterator[Row]:
        for archive, question_set in zip(archives, sets, strict=True):
            extra = question_set["extra"]
            for split, member in question_set["members"].items():
                records = keyed_records(archive, member)
                for row in gqa.question_rows(records, describe(archive, member)):
                    counts[f"{extra} {split}" if extra else split] += 1
                    yield row | {"split": split, "extra": extra}

    _write(table, "questions", "question_id", rows(), QUESTIONS_PER_BATCH, archives)
    _report(report, {"questions": counts})


def ingest_choices(table: Path) -> None:
    with table_writer(table, "choices"):
        pass


def _write(
    path: Path, name: str, key: str, rows: Iterable[Row], batch_size: int, archives: list[Path]
) -> None:
    hashes = []  # of the ids: 8 bytes a row, where a set of them would take 100
    with table_writer(path, name) as writer, progress_bar(name, " rows") as bar:
        for batch in row_batches(name, rows, batch_size):
            writer.write(batch)
            hashes.append(np.fromiter(map(hash, batch[key].to_pylist()), np.int64))
            bar.update(len(batch))
    ordered = np.concatenate(hashes)
    ordered.sort()
    if (ordered[1:] == ordered[:-1]).any():
        counted = pc.value_counts(open_table(path).read([key])[key])
        repeated = counted.filter(pc.greater(counted.field("counts"), 1)).field("values")
        if len(repeated):
            path.unlink()
            origin = ", ".join(map(str, archives))
            raise DmgnnError(f"{origin}: {key} {repeated[0].as_py()!r} occurs more than once")


def _report(path: Path, sections: dict[str, Counter[str]]) -> None:
    for title, counts in sections.items():
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        log.info("%s: %s", title, listed or "none")
    write_json(path, sections)
