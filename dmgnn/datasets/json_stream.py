"""Records streamed out of JSON files too large to load."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from dmgnn.datasets.archives import describe, open_member
from dmgnn.datasets.records import Records, T, text
from dmgnn.errors import DmgnnError


class _KeepingRepeats(dict[str, Any]):
    """Keeps a repeated key with a space added. ijson's parser does not survive an exception."""

    def __setitem__(self, key: str, value: Any) -> None:
        dict.__setitem__(self, key + " " if key in self else key, value)


def keyed_records(
    path: Path, member: str | None = None, holds_ids: bool = False
) -> Iterator[tuple[str, Any]]:
    """The (id, record) pairs of a JSON object.

    `holds_ids`: keys inside a record are ids too, so a repeated one must not replace the
    first unseen. That takes half as long again.
    """
    mapping = _KeepingRepeats if holds_ids else None

    def parse(stream: Any) -> Any:
        return ijson.kvitems(stream, "", map_type=mapping, use_float=True)

    return _records(path, member, parse, "a JSON object keyed by id")


def listed_records(
    path: Path, member: str | None, id_field: str, under: str | None = None
) -> Iterator[tuple[str, Any]]:
    """The (id, record) pairs of a JSON list: the whole file, or the value of its key `under`."""

    def parse(stream: Any) -> Records:
        records = ijson.items(stream, f"{under}.item" if under else "item", use_float=True)
        for number, record in enumerate(records, 1):
            try:
                key = text(record[id_field])
            except (KeyError, TypeError, ValueError) as error:
                raise DmgnnError(
                    f"{describe(path, member)}: record number {number} has no id in {id_field!r}"
                ) from error
            yield key, record

    return _records(path, member, parse, "a JSON list" + (f" under {under!r}" if under else ""))


def numbered_records(path: Path) -> Iterator[tuple[int, Any]]:
    """The items of a JSON list, counted from 1."""

    def parse(stream: Any) -> Iterator[tuple[int, Any]]:
        return enumerate(ijson.items(stream, "item", map_type=_KeepingRepeats, use_float=True), 1)

    return _records(path, None, parse, "a JSON list")


def holds_list(path: Path) -> bool:
    """False for a pipe, which cannot be read twice."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(4096).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")


def _records(
    path: Path, member: str | None, parse: Callable[[Any], Iterable[tuple[T, Any]]], expected: str
) -> Iterator[tuple[T, Any]]:
    key = None
    with open_member(path, member) as stream:
        try:
            # Only its `read`: given the chance, ijson would use the raw stream's `readinto`.
            without_bom = SimpleNamespace(
                read=codecs.EncodedFile(stream, "utf-8", "utf-8-sig").read
            )
            for key, record in parse(without_bom):
                yield key, record
        except (ijson.JSONError, UnicodeDecodeError) as error:
            place = "at its first record" if key is None else f"after record {key!r}"
            told = error.args[0] if isinstance(error, ijson.JSONError) else error
            # The parser's message is bytes if the text that it quotes begins inside a character.
            lines = told.decode(errors="replace") if isinstance(told, bytes) else str(told)
            cause = lines.splitlines()[0]
            raise DmgnnError(
                f"{describe(path, member)} is not whole UTF-8 JSON {place}: {cause}"
            ) from error
    if key is None:
        raise DmgnnError(f"{describe(path, member)} has no records: expected {expected}")
