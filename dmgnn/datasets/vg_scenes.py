"""Visual Genome's scene graphs, with their sizes and further attributes, as scene rows."""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dmgnn.datasets.records import (
    Records,
    attributes,
    box,
    converted,
    label,
    listed_attributes,
    optional,
    text,
    tidy,
)
from dmgnn.parquet import Row

LAYOUT = "Visual Genome"

Size = tuple[float | None, float | None]


def read_sizes(records: Records, origin: str) -> dict[str, Size]:
    def size(image_id: str, record: Any) -> tuple[str, Size]:
        return image_id, (optional(float, record["width"]), optional(float, record["height"]))

    return dict(converted(records, f"{origin}: image", LAYOUT, size))


def read_attributes(records: Records, origin: str) -> dict[str, list[bytes]]:
    """Each image's (object id, attribute) pairs, packed: all wait in memory for their graphs."""

    def pack(image_id: str, record: Any) -> tuple[str, bytes]:
        pairs = []
        for entry in record["attributes"]:
            object_id = text(entry["object_id"])
            pairs += [(object_id, tidy(each)) for each in listed_attributes(object_id, entry)]
        return image_id, marshal.dumps(pairs)

    packed: dict[str, list[bytes]] = {}
    for image_id, pairs in converted(records, f"{origin}: image", LAYOUT, pack):
        packed.setdefault(image_id, []).append(pairs)
    return packed


@dataclass
class SceneReader:
    sizes: dict[str, Size]
    further_attributes: dict[str, list[bytes]]  # from `read_attributes`; emptied as it is merged
    name_aliases: dict[str, str]
    predicate_aliases: dict[str, str]
    repairs: Counter[str] = field(default_factory=Counter)

    def rows(self, records: Records, origin: str) -> Iterator[Row]:
        yield from converted(records, f"{origin}: image", LAYOUT, self.scene)
        for image_id in list(self.further_attributes):  # of images that have no graph
            self._merge_attributes(image_id, {})

    def scene(self, image_id: str, record: Any) -> Row:
        objects: dict[str, Row] = {}
        for entry in record["objects"]:
            row = self._object(entry)
            first = objects.setdefault(row["id"], row)
            if first is not row:
                first["attributes"] = list(dict.fromkeys(first["attributes"] + row["attributes"]))
                self.repairs["objects with a repeated id merged"] += 1
        self._merge_attributes(image_id, objects)
        if image_id not in self.sizes:
            self.repairs["graphs without a size"] += 1
        width, height = self.sizes.get(image_id, (None, None))
        return {
            "image_id": image_id,
            "width": width,
            "height": height,
            "objects": list(objects.values()),
            "relations": self._relations(record.get("relationships") or (), objects),
        }

    def _label(self, value: Any, aliases: dict[str, str], kind: str) -> str:
        tidied = label(value, self.repairs)
        if tidied in aliases:
            self.repairs[f"{kind} replaced through an alias"] += 1
            return aliases[tidied]
        if not tidied:
            self.repairs[f"blank {kind}"] += 1
        return tidied

    def _object(self, entry: Any) -> Row:
        object_id = text(entry["object_id"])
        names = entry["name"] if "name" in entry and not entry.get("names") else entry["names"]
        if not isinstance(names, list):
            names = [names]
        elif len(names) > 1:
            self.repairs["further names dropped"] += len(names) - 1
        own = attributes(object_id, entry, self.repairs)
        if "" in own:
            own.remove("")
            self.repairs["blank attributes dropped"] += 1
        name = self._label(names[0] if names else "", self.name_aliases, "names")
        return {"id": object_id, "name": name, "attributes": own, **box(entry)}

    def _merge_attributes(self, image_id: str, objects: dict[str, Row]) -> None:
        for packed in self.further_attributes.pop(image_id, ()):
            for object_id, attribute in marshal.loads(packed):
                if object_id not in objects:
                    self.repairs["attributes of a missing object dropped"] += 1
                elif attribute and attribute not in objects[object_id]["attributes"]:
                    objects[object_id]["attributes"].append(attribute)
                    self.repairs["attributes added from attributes.json"] += 1

    def _relations(self, listed: Any, objects: dict[str, Row]) -> list[Row]:
        positions = {object_id: position for position, object_id in enumerate(objects)}
        relations: dict[tuple[int, str, int], Row] = {}
        for entry in listed:
            subject = positions.get(text(entry["subject_id"]))
            target = positions.get(text(entry["object_id"]))
            if subject is None or target is None:
                self.repairs["relations to a missing object dropped"] += 1
                continue
            predicate = self._label(entry["predicate"], self.predicate_aliases, "predicates")
            if (key := (subject, predicate, target)) in relations:
                self.repairs["repeated relations dropped"] += 1
            relations[key] = {"subject": subject, "predicate": predicate, "object": target}
        return list(relations.values())
