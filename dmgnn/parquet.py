"""Parquet tables with a schema from `schemas/tables/` and a format version."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json, replacing
from dmgnn.resources import TABLE_SCHEMAS

FORMAT_VERSION = 1
_VERSION_KEY = b"dmgnn.format_version"

Row = dict[str, Any]


def _arrow_type(description: Any) -> pa.DataType:
    if isinstance(description, list):
        return pa.list_(_arrow_type(description[0]))
    if isinstance(description, dict):
        return pa.struct({name: _arrow_type(kind) for name, kind in description.items()})
    return pa.type_for_alias(description)


@cache
def schema(name: str) -> pa.Schema:
    columns = _arrow_type(read_json(TABLE_SCHEMAS / f"{name}.json")["columns"])
    return pa.schema(list(columns), metadata={_VERSION_KEY: str(FORMAT_VERSION)})


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and searching them for some takes a third of an ingest."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def row_batches(name: str, rows: Iterable[Row], size: int) -> Iterator[pa.RecordBatch]:
    remaining = iter(rows)
    while True:
        with _collector_paused():
            batch = pa.RecordBatch.from_pylist(list(islice(remaining, size)), schema(name))
        if not len(batch):
            return
        yield batch


@contextmanager
def table_writer(path: Path, name: str) -> Iterator[pq.ParquetWriter]:
    with (
        replacing(path) as draft,
        pq.ParquetWriter(draft, schema(name), compression="zstd") as writer,
    ):
        yield writer


def write_table(path: Path, name: str, table: pa.Table) -> None:
    with table_writer(path, name) as writer:
        writer.write(table.select(schema(name).names).cast(schema(name)))


def open_table(path: Path) -> pq.ParquetFile:
    file = pq.ParquetFile(path, pre_buffer=False)  # pre-buffering keeps all that was read
    version = (file.schema_arrow.metadata or {}).get(_VERSION_KEY, b"none").decode()
    if version != str(FORMAT_VERSION):
        raise DmgnnError(
            f"{path} has format version {version}, and this dmgnn reads {FORMAT_VERSION}"
        )
    return file


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    return open_table(path).read(columns)
