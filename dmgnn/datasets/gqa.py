"""GQA's JSON records as rows of the scene and question tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row
from dmgnn.text import split_words

MAX_QUESTION_WORDS = 500
_NOT_STEPS = ("exist", "query: name", "choose name")  # as GQA's evaluation counts them

Records = Iterable[tuple[str, Any]]


def scene_rows(records: Records, origin: str, repairs: Counter[str]) -> Iterator[Row]:
    """`origin` names the file in errors. What is repaired or dropped is counted in `repairs`."""
    return _rows(records, f"{origin}: image", lambda key, record: _scene(key, record, repairs))


def question_rows(records: Records, origin: str) -> Iterator[Row]:
    return _rows(records, f"{origin}: question", _question)


def choice_rows(records: Records, origin: str) -> Iterator[Row]:
    return _rows(records, f"{origin}: question", _choices)


def _rows(records: Records, origin: str, convert: Callable[[str, Any], Row]) -> Iterator[Row]:
    for key, record in records:
        try:
            row = convert(key.strip(), record)
        except KeyError as error:
            raise DmgnnError(f"{origin} {key!r} lacks the field {error}") from error
        except ValueError as error:
            raise DmgnnError(f"{origin} {key!r}: {error}") from error
        except (AttributeError, TypeError) as error:
            raise DmgnnError(f"{origin} {key!r} is not in GQA's layout ({error})") from error
        yield row


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if type(value) is int:  # an id or an answer written without quotes
        return str(value)
    raise ValueError(f"expected text, found {value!r}")


def _optional(convert: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else convert(value)


@lru_cache(maxsize=1 << 16, typed=True)
def _tidy(label: Any) -> str:
    return " ".join(_text(label).lower().split())


def _label(label: Any, repairs: Counter[str]) -> str:
    tidy = _tidy(label)
    if tidy != label:
        repairs["labels lower-cased or trimmed"] += 1
    return tidy


def _scene(image_id: str, record: Any, repairs: Counter[str]) -> Row:
    positions = {key.strip(): position for position, key in enumerate(record["objects"])}
    if len(positions) != len(record["objects"]):
        ((repeated, _),) = Counter(map(str.strip, record["objects"])).most_common(1)
        raise ValueError(f"object id {repeated!r} occurs twice")
    relations = []
    for subject, entry in enumerate(record["objects"].values()):
        for relation in entry.get("relations") or ():
            target = positions.get(_text(relation["object"]))
            if target is None:
                repairs["relations to a missing object dropped"] += 1
            else:
                predicate = _label(relation["name"], repairs)
                relations.append({"subject": subject, "predicate": predicate, "object": target})
    return {
        "image_id": image_id,
        "width": _optional(float, record.get("width")),
        "height": _optional(float, record.get("height")),
        "location": _optional(_tidy, record.get("location")),
        "weather": _optional(_tidy, record.get("weather")),
        "objects": [_object(key, entry, repairs) for key, entry in record["objects"].items()],
        "relations": relations,
    }


def _object(object_id: str, entry: Any, repairs: Counter[str]) -> Row:
    listed = entry.get("attributes") or []
    if not isinstance(listed, list):
        raise ValueError(f"the attributes of object {object_id!r} should be a list")
    attributes = list(dict.fromkeys([_label(attribute, repairs) for attribute in listed]))
    if len(attributes) < len(listed):
        repairs["repeated attributes dropped"] += len(listed) - len(attributes)
    return {
        "id": object_id.strip(),
        "name": _label(entry["name"], repairs),
        "attributes": attributes,
        **{side: _optional(float, entry.get(side)) for side in "xywh"},
    }


def _question(question_id: str, record: Any) -> Row:
    text = _text(record["question"])
    words = len(split_words(text))
    if not 0 < words <= MAX_QUESTION_WORDS:
        raise ValueError(f"it has {words} words, and should have 1 to {MAX_QUESTION_WORDS}")
    balanced = record.get("isBalanced", True)
    if balanced not in (True, False):
        raise ValueError(f"isBalanced should be true or false, not {balanced!r}")
    types = record.get("types") or {}
    return {
        "question_id": question_id,
        "image_id": _text(record["imageId"]),
        "question": text,
        "answer": _optional(_text, record.get("answer")) or None,
        "is_balanced": bool(balanced),
        "structural": _optional(_text, types.get("structural")),
        "semantic": _optional(_text, types.get("semantic")),
        "detailed": _optional(_text, types.get("detailed")),
        "group": _optional(_text, (record.get("groups") or {}).get("global")),
        "steps": _optional(_steps, record.get("semantic")),
        "entailed": _optional(_texts, record.get("entailed")),
        "kind": None,
        "choices": None,
    }


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list):
        raise ValueError(f"expected a list, found {values!r}")
    return [_text(value) for value in values]


def _steps(program: Any) -> int:
    steps = (f"{step['operation']}: {step.get('argument', '')}" for step in program)
    return sum(not any(part in step for part in _NOT_STEPS) for step in steps)


def _choices(question_id: str, record: Any) -> Row:
    return {"question_id": question_id, **{k: _texts(record[k]) for k in ("valid", "plausible")}}
