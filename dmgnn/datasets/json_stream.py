"""Records streamed out of JSON files too large to load."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from dmgnn.datasets.archives import describe, open_member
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
    key = None
    with open_member(path, member) as stream:
        try:
            # Only its `read`: given the chance, ijson would use the raw stream's `readinto`.
            without_bom = SimpleNamespace(
                read=codecs.EncodedFile(stream, "utf-8", "utf-8-sig").read
            )
            for key, record in ijson.kvitems(without_bom, "", map_type=mapping, use_float=True):
                yield key, record
        except (ijson.JSONError, UnicodeDecodeError) as error:
            place = "at its first record" if key is None else f"after record {key!r}"
            cause = str(error).splitlines()[0]
            raise DmgnnError(
                f"{describe(path, member)} is not whole UTF-8 JSON {place}: {cause}"
            ) from error
    if key is None:
        raise DmgnnError(
            f"{describe(path, member)} has no records: expected a JSON object keyed by id"
        )
