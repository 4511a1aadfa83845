"""GQA's JSON records as rows of the scene, question and choice tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from dmgnn.datasets.records import Records as Records
from dmgnn.datasets.records import (
    attributes,
    box,
    converted,
    label,
    optional,
    question_words,
    text,
    texts,
    tidy,
)
from dmgnn.parquet import Row

_NOT_STEPS = ("exist", "query: name", "choose name")  # as GQA's evaluation counts them


def scene_rows(records: Records, origin: str, repairs: Counter[str]) -> Iterator[Row]:
    """`origin` names the file in errors. What is repaired or dropped is counted in `repairs`."""
    return converted(records, f"{origin}: image", "GQA", partial(scene_row, repairs=repairs))


def question_rows(records: Records, origin: str, multiple_choice: bool = False) -> Iterator[Row]:
    convert = _multiple_choice if multiple_choice else question_row
    return converted(records, f"{origin}: question", "GQA", convert)


def choice_rows(records: Records, origin: str) -> Iterator[Row]:
    return converted(records, f"{origin}: question", "GQA", _choices)


def scene_record(scene: Row) -> dict[str, Any]:
    """A row of the scene table, back in GQA's layout."""
    entries = [{**entry, "relations": []} for entry in scene["objects"]]
    ids = [entry.pop("id") for entry in entries]
    for relation in scene["relations"]:
        edge = {"name": relation["predicate"], "object": ids[relation["object"]]}
        entries[relation["subject"]]["relations"].append(edge)
    about = {name: scene.get(name) for name in ("width", "height", "location", "weather")}
    known = {name: value for name, value in about.items() if value is not None}
    return known | {"objects": dict(zip(ids, entries, strict=True))}


def scene_row(image_id: str, record: Any, repairs: Counter[str]) -> Row:
    positions = {text(key): position for position, key in enumerate(record["objects"])}
    if len(positions) != len(record["objects"]):
        ((repeated, _),) = Counter(map(text, record["objects"])).most_common(1)
        raise ValueError(f"object id {repeated!r} occurs twice")
    relations = []
    for subject, entry in enumerate(record["objects"].values()):
        for relation in entry.get("relations") or ():
            target = positions.get(text(relation["object"]))
            if target is None:
                repairs["relations to a missing object dropped"] += 1
            else:
                predicate = label(relation["name"], repairs)
                relations.append({"subject": subject, "predicate": predicate, "object": target})
    return {
        "image_id": image_id,
        "width": optional(float, record.get("width")),
        "height": optional(float, record.get("height")),
        "location": optional(tidy, record.get("location")),
        "weather": optional(tidy, record.get("weather")),
        "objects": [_object(key, entry, repairs) for key, entry in record["objects"].items()],
        "relations": relations,
    }


def _object(object_id: str, entry: Any, repairs: Counter[str]) -> Row:
    return {
        "id": text(object_id),
        "name": label(entry["name"], repairs),
        "attributes": attributes(object_id, entry, repairs),
        **box(entry),
    }


def question_row(question_id: str, record: Any) -> Row:
    question = text(record["question"])
    question_words(question)
    balanced = record.get("isBalanced", True)
    if balanced not in (True, False):
        raise ValueError(f"isBalanced should be true or false, not {balanced!r}")
    types = record.get("types") or {}
    return {
        "question_id": question_id,
        "image_id": text(record["imageId"]),
        "question": question,
        "answer": optional(text, record.get("answer")) or None,
        "is_balanced": bool(balanced),
        "structural": optional(text, types.get("structural")),
        "semantic": optional(text, types.get("semantic")),
        "detailed": optional(text, types.get("detailed")),
        "group": optional(text, (record.get("groups") or {}).get("global")),
        "steps": optional(_steps, record.get("semantic")),
        "entailed": optional(texts, record.get("entailed")),
        "kind": None,
        "choices": None,
    }


def _multiple_choice(question_id: str, record: Any) -> Row:
    if not (choices := texts(record["choices"])):
        raise ValueError("its list of choices is empty")
    return question_row(question_id, record) | {"choices": choices}


def _steps(program: Any) -> int:
    steps = (f"{step['operation']}: {step.get('argument', '')}" for step in program)
    return sum(not any(part in step for part in _NOT_STEPS) for step in steps)


def _choices(question_id: str, record: Any) -> Row:
    return {"question_id": question_id, **{k: texts(record[k]) for k in ("valid", "plausible")}}
