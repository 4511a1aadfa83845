"""The names and values of a user's records, however a program or a person wrote them."""

from __future__ import annotations

import math
import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dmgnn.datasets.records import EXACT

_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")  # 1,234 may be a thousand
_NO_NUMBER = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none"])
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_WHOLE_AS_FLOAT = re.compile(r"(-?\d+)\.0+")


def _folded(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


class Columns:
    """The fields of a kind of record. "Image ID" and "imageId" are both `image_id`."""

    def __init__(
        self, required: list[str], optional: list[str], numeric: list[str], aliases: dict[str, str]
    ) -> None:
        """An alias stands in only where the name itself is absent."""
        self.required, self.numeric = required, numeric
        self._names = {_folded(name): name for name in (*required, *optional, *numeric)}
        self._aliases = {_folded(alias): name for alias, name in aliases.items()}
        self._of_keys = lru_cache(maxsize=256)(self.match)

    def match(self, header: Iterable[Any]) -> list[str | None]:
        """The field that each heading stands for, or None."""
        folded = list(map(_folded, header))
        names = [self._names.get(each) for each in folded]
        for name, count in Counter(filter(None, names)).items():
            if count > 1:
                raise ValueError(f"{name!r} is there {count} times")
        for alias, name in self._aliases.items():
            if alias in folded and name not in names:
                names[folded.index(alias)] = name
        return names

    def named(self, record: Any, unread: set[str]) -> dict[str, Any]:
        """The record under its fields' own names. Its other keys are added to `unread`."""
        if not isinstance(record, Mapping):
            raise ValueError(
                f"expected a record with {', '.join(self.required)}, found {reprlib.repr(record)}"
                " (a file of one record a line should be named .jsonl)"
            )
        names = self._of_keys(tuple(record))
        fields: dict[Any, Any] = dict(zip(names, record.values(), strict=True))
        if None in fields:
            del fields[None]
            unread.update(key for key, name in zip(record, names, strict=True) if not name)
        return fields


def count_unread(unread: set[str], repairs: Counter[str]) -> None:
    if named := sorted(str(name).strip() for name in unread if _folded(name)):
        repairs[f"columns not read ({', '.join(named)})"] += len(named)


def cell(value: Any) -> str:
    """Any single value as text, and a missing one as "". "NA" and "None" are words like others."""
    if isinstance(value, str):
        if value.isascii() and "\0" not in value:
            return value.strip()
        value.encode()  # refuses half a surrogate pair, which JSON can hold and Parquet cannot
        return unicodedata.normalize("NFC", value.translate(_INVISIBLE)).strip()
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value).lower()
    if not isinstance(value, float | Decimal):
        raise ValueError(f"expected text or a number, found {reprlib.repr(value)}")
    if math.isnan(value):
        return ""
    if abs(float(value)) >= EXACT:
        raise ValueError(f"the number {value} has lost its last digits; store it as text")
    return str(int(value) if value == int(value) else value)


def without_point(text: str) -> str:
    """2.0 as 2. Data frames save a column of whole numbers so if it has a gap."""
    whole = _WHOLE_AS_FLOAT.fullmatch(text) if text.endswith("0") else None
    return whole[1] if whole else text


def required_cell(record: Mapping[str, Any], name: str) -> str:
    if not (value := cell(record[name])):
        raise ValueError(f"its {name} is empty")
    return value


def cells(value: Any, separators: re.Pattern[str]) -> list[str]:
    """A list, or a text of several values. Blank ones are left out."""
    parts = value if isinstance(value, list | tuple) else separators.split(cell(value))
    return [part for part in map(cell, parts) if part]


def number(record: Mapping[str, Any], name: str) -> float | None:
    if (value := record.get(name)) is None:
        return None
    try:
        found = float(value)
    except ValueError:
        if (value := cell(value)).lower() in _NO_NUMBER:
            return None
        if not _DECIMAL_COMMA.fullmatch(value):
            raise ValueError(
                f"its {name} {value!r} should be a plain number, such as 1234 or 1.234"
            ) from None
        found = float(value.replace(",", "."))
    if math.isinf(found):
        raise ValueError(f"its {name} is infinite")
    return None if math.isnan(found) else found
