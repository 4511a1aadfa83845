"""The records of a user's file, with their places in it. Its suffix says what it is."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dmgnn.datasets.json_stream import holds_list, keyed_records, numbered_records
from dmgnn.datasets.own.fields import Columns
from dmgnn.errors import DmgnnError

_DELIMITERS = ",;\t|"
_LINES_TO_HEADER = 50
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_SAVE_AS = "save it as CSV UTF-8"

# A place such as "line 7", the record's key if the file is a JSON object, and the record.
Entry = tuple[str, str | None, Any]


def read_entries(path: Path, columns: Columns, kind: str) -> Iterator[Entry]:
    """`kind` is what the keys of a JSON object name: image or question."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise DmgnnError(f"{path} is a workbook; {_SAVE_AS}")
    if suffix in (".zip", ".gz"):
        raise DmgnnError(f"{path} is compressed; unpack it")
    if suffix in (".csv", ".tsv"):
        entries = _delimited(path, columns)
    elif suffix in (".jsonl", ".ndjson"):
        entries = _json_lines(path)
    elif suffix in (".parquet", ".pq"):
        entries = _parquet(path)
    elif holds_list(path):
        entries = ((f"record {at}", None, record) for at, record in numbered_records(path))
    else:
        records = keyed_records(path, holds_ids=kind == "image")
        entries = ((f"{kind} {key!r}", key, record) for key, record in records)
    if (first := next(entries, None)) is None:
        raise DmgnnError(f"{path} has no records")
    yield first
    yield from entries


def _lines(path: Path, advice: str) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        for at, line in enumerate(stream, 1):
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise DmgnnError(f"{path}: line {at} is not UTF-8 text; {advice}")
            yield line


def _json_lines(path: Path) -> Iterator[Entry]:
    for at, line in enumerate(_lines(path, "save it as UTF-8"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise DmgnnError(f"{path}: line {at} is not whole JSON: {cause}") from error
            yield f"line {at}", None, record


def _parquet(path: Path) -> Iterator[Entry]:
    with path.open("rb") as stream:
        try:
            batches = pq.ParquetFile(stream, pre_buffer=False).iter_batches(4096)
            rows = (row for batch in batches for row in batch.to_pylist())
            for at, row in enumerate(rows, 1):
                if any(value not in (None, "") for value in row.values()):
                    yield f"row {at}", None, row
        except (pa.ArrowException, OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise DmgnnError(f"{path} is not a whole Parquet file: {cause}") from error


def _header(path: Path, lines: Iterator[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The first line that names the required columns: its number, delimiter and headings."""
    nearest = columns.required
    for at, line in enumerate(islice(lines, _LINES_TO_HEADER), 1):
        for delimiter in _DELIMITERS:
            try:
                (headings,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                found = columns.match(headings)
            except (csv.Error, ValueError) as error:
                raise DmgnnError(f"{path}: line {at}: {error}") from error
            if not (missing := [name for name in columns.required if name not in found]):
                return at, delimiter, headings
            nearest = min(nearest, missing, key=len)
    raise DmgnnError(
        f"{path} needs a header line with the columns {', '.join(columns.required)}; "
        f"none has {' or '.join(nearest)}"
    )


def _too_wide(path: Path, line: int, cells: int, width: int, delimiter: str) -> DmgnnError:
    return DmgnnError(
        f"{path}: line {line} has {cells} cells, and the header {width}; "
        f"put a cell that holds {delimiter!r} in quotes"
    )


def _delimited(path: Path, columns: Columns) -> Iterator[Entry]:
    lines = _lines(path, _SAVE_AS)
    header_at, delimiter, headings = _header(path, lines, columns)
    cells, widths = len(headings), dict[int, int]()  # the first line of each width
    while not headings[-1].strip():
        headings.pop()
    after_quote = re.compile(rf'" +(?={re.escape(delimiter)}|\r|$)')
    trimmed = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    # Semicolons are the delimiter of the countries that write 1.234,5.
    names = enumerate(columns.match(headings)) if delimiter == ";" else ()
    with_commas = [position for position, name in names if name in columns.numeric]
    width, at = len(headings), header_at + 1
    try:
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                raise _too_wide(path, at, len(row), width, delimiter)
            # Blank cells past the header may end every row. Ending one, they were pushed there.
            count = max(len(row), cells)
            if count not in widths and "".join(row).strip() and row[:width] != headings:
                widths[count] = at
                if len(widths) > 1:
                    raise _too_wide(path, widths[max(widths)], max(widths), width, delimiter)
            if len(row) != width:
                row = (row + [""] * width)[:width]
            if "".join(row).strip() and row != headings:  # joined files repeat their header
                for position in with_commas:
                    if _THOUSANDS_OR_DECIMAL.fullmatch(value := row[position].strip()):
                        raise DmgnnError(
                            f"{path}: line {at}: its {headings[position]} {value} could be a "
                            "thousand times as much; use decimal commas, and no points"
                        )
                    row[position] = value.replace(",", ".")
                yield f"line {at}", None, dict(zip(headings, row, strict=True))
            at = header_at + reader.line_num + 1
    except csv.Error as error:
        raise DmgnnError(f"{path}: line {at} has a stray quote or a huge cell: {error}") from error
