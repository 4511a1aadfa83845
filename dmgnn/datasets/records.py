"""What the readers of all layouts share: fields, labels, and errors that name the record."""

from __future__ import annotations

import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from dmgnn.errors import DmgnnError
from dmgnn.text import split_words

MAX_QUESTION_WORDS = 500
MAX_CHARACTERS = 10_000  # of a question
EXACT = 2**53  # up to here a float holds every whole number

Records = Iterable[tuple[str, Any]]
T = TypeVar("T")
RECORD_ERRORS = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


def converted(
    records: Records, origin: str, layout: str, convert: Callable[[str, Any], T]
) -> Iterator[T]:
    """`origin` names the file and the kind of record in errors, and `layout` the dataset."""
    for key, record in records:
        try:
            result = convert(key.strip(), record)
        except RECORD_ERRORS as error:
            raise bad_record(f"{origin} {key!r}", layout, error) from error
        yield result


def bad_record(place: str, layout: str, error: Exception) -> DmgnnError:
    if isinstance(error, KeyError):
        return DmgnnError(f"{place} lacks the field {error}")
    if isinstance(error, AttributeError | TypeError):
        return DmgnnError(f"{place} is not in {layout}'s layout ({error})")
    return DmgnnError(f"{place}: {error}")


def text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if type(value) is int:  # an id or an answer written without quotes
        return str(value)
    if type(value) is float and value.is_integer() and abs(value) < EXACT:
        return str(int(value))
    raise ValueError(f"expected text, found {reprlib.repr(value)}")


def texts(values: Any) -> list[str]:
    if not isinstance(values, list):
        raise ValueError(f"expected a list, found {reprlib.repr(values)}")
    return [text(value) for value in values]


def optional(convert: Callable[[Any], T], value: Any) -> T | None:
    return None if value is None else convert(value)


def question_words(question: str) -> list[str]:
    if len(question) > MAX_CHARACTERS:
        raise ValueError(f"it has {len(question):,} characters; the limit is {MAX_CHARACTERS:,}")
    words = split_words(question)
    if not 0 < len(words) <= MAX_QUESTION_WORDS:
        raise ValueError(f"it has {len(words)} words, and should have 1 to {MAX_QUESTION_WORDS}")
    return words


@lru_cache(maxsize=1 << 16, typed=True)
def tidy(value: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", text(value).lower()).split())


def label(value: Any, repairs: Counter[str]) -> str:
    tidied = tidy(value)
    if tidied != value:
        repairs["labels lower-cased or trimmed"] += 1
    return tidied


def listed_attributes(object_id: str, entry: Any) -> list[Any]:
    listed = entry.get("attributes") or []
    if not isinstance(listed, list):
        raise ValueError(f"the attributes of object {object_id!r} should be a list")
    return listed


def attributes(object_id: str, entry: Any, repairs: Counter[str]) -> list[str]:
    if not (listed := listed_attributes(object_id, entry)):
        return listed
    distinct = list(dict.fromkeys([label(attribute, repairs) for attribute in listed]))
    if len(distinct) < len(listed):
        repairs["repeated attributes dropped"] += len(listed) - len(distinct)
    return distinct


def box(entry: Any) -> dict[str, float | None]:
    return {side: None if (at := entry.get(side)) is None else float(at) for side in "xywh"}
