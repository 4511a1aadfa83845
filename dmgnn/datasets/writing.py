"""Rows to a Parquet table, a batch at a time, and the counts that go with it."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from dmgnn.errors import DmgnnError
from dmgnn.files import write_json
from dmgnn.parquet import Row, read_table, row_batches, schema, table_writer
from dmgnn.progress import progress_bar

log = logging.getLogger(__name__)

_ROWS_PER_BATCH = {"scenes": 1024, "questions": 16384, "choices": 2048}


def write_rows(path: Path, name: str, rows: Iterable[Row], sources: list[Path]) -> None:
    """Refuses a repeat in the table's first column, which is its id."""
    key = schema(name).names[0]
    hashes = [np.empty(0, np.int64)]  # of the ids: 8 bytes a row, where a set would take 100
    with table_writer(path, name) as writer, progress_bar(name, " rows") as bar:
        for batch in row_batches(name, rows, _ROWS_PER_BATCH[name]):
            writer.write(batch)
            hashes.append(np.fromiter(map(hash, batch[key].to_pylist()), np.int64))
            bar.update(len(batch))
    ordered = np.concatenate(hashes)
    ordered.sort()
    if (ordered[1:] == ordered[:-1]).any():
        counted = pc.value_counts(read_table(path, [key])[key])
        repeated = counted.filter(pc.greater(counted.field("counts"), 1)).field("values")
        if len(repeated):
            path.unlink()
            origin = ", ".join(map(str, sources))
            raise DmgnnError(f"{origin}: {key} {repeated[0].as_py()!r} occurs more than once")


def write_scenes(
    table: Path, report: Path, rows: Iterable[Row], sources: list[Path], repairs: Counter[str]
) -> None:
    """`repairs` is read once `rows` has run out."""
    counts: Counter[str] = Counter()
    empty: Counter[str] = Counter()

    def counted() -> Iterator[Row]:
        for row in rows:
            counts[row.get("split") or "in all"] += 1
            empty.update(f"without {part}" for part in ("objects", "relations") if not row[part])
            yield row

    write_rows(table, "scenes", counted(), sources)
    write_report(report, {"graphs": counts, "empty graphs": empty, "repairs": repairs})


def write_report(path: Path, sections: Mapping[str, Mapping[str, int]]) -> None:
    for title, counts in sections.items():
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        log.info("%s: %s", title, listed or "none")
    write_json(path, sections)
