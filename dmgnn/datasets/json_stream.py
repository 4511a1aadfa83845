"""Records streamed out of JSON files too large to load."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from dmgnn.datasets.archives import describe, open_member
from dmgnn.errors import DmgnnError


class _UniqueKeys(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            raise ValueError(f"the key {key!r} occurs twice in one object")
        dict.__setitem__(self, key, value)


def keyed_records(
    path: Path, member: str | None = None, holds_ids: bool = False
) -> Iterator[tuple[str, Any]]:
    """The (id, record) pairs of a JSON object.

    `holds_ids`: keys inside a record are ids too, so a repeated one would lose data. Checking
    them takes half as long again.
    """
    mapping = _UniqueKeys if holds_ids else None
    key = None
    with open_member(path, member) as stream:
        try:
            without_bom = codecs.EncodedFile(stream, "utf-8", "utf-8-sig")
            for key, record in ijson.kvitems(without_bom, "", map_type=mapping, use_float=True):
                yield key, record
        except (ijson.JSONError, ValueError) as error:
            place = "at its first record" if key is None else f"after record {key!r}"
            cause = str(error).splitlines()[0]
            raise DmgnnError(
                f"{describe(path, member)} is not whole UTF-8 JSON {place}: {cause}"
            ) from error
    if key is None:
        raise DmgnnError(
            f"{describe(path, member)} has no records: expected a JSON object keyed by id"
        )
