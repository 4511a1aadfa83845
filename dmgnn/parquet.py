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

FORMAT_VERSION = 2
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


def _table_of(path: Path, columns: list[str]) -> str:
    """Versions only add columns, so a file is of the narrowest table that has all of its own."""
    names = sorted(file.stem for file in TABLE_SCHEMAS.glob("*.json"))
    fitting = [name for name in names if set(columns) <= set(schema(name).names)]
    if not fitting:
        raise DmgnnError(f"{path} is none of dmgnn's tables: it has {', '.join(columns)}")
    return min(fitting, key=lambda name: len(schema(name)))


class TableFile:
    """A table of any released version. Columns that were added since are read as nulls."""

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path, pre_buffer=False)  # which keeps all that was read
        stored = self._file.schema_arrow
        version = (stored.metadata or {}).get(_VERSION_KEY, b"none").decode()
        if version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise DmgnnError(
                f"{path} has format version {version}, and this dmgnn reads 1 to {FORMAT_VERSION}"
            )
        self.schema = schema(_table_of(path, stored.names))

    def _completed(self, rows: Any, columns: list[str] | None) -> Any:
        fields = [self.schema.field(name) for name in columns or self.schema.names]
        arrays = [
            rows[field.name] if field.name in rows.schema.names else pa.nulls(len(rows), field.type)
            for field in fields
        ]
        return type(rows).from_arrays(arrays, schema=pa.schema(fields, self.schema.metadata))

    def read(self, columns: list[str] | None = None) -> pa.Table:
        return self._completed(self._file.read(columns), columns)

    def iter_batches(self, size: int, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        for batch in self._file.iter_batches(size, columns=columns):
            yield self._completed(batch, columns)


def open_table(path: Path) -> TableFile:
    return TableFile(path)


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    return open_table(path).read(columns)
