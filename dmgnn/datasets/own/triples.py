"""Subject, predicate, object triples, gathered into a scene."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from dmgnn.datasets.own.fields import Columns, cell, cells, number, without_point
from dmgnn.datasets.records import label
from dmgnn.parquet import Row

_SEPARATORS = re.compile("[,;|]")


class _EndColumns(NamedTuple):
    name: str
    id: str
    attributes: str
    box: list[str]


_SUBJECT, _OBJECT = _ENDS = [
    _EndColumns(end, f"{end}_id", f"{end}_attributes", [f"{end}_{side}" for side in "xywh"])
    for end in ("subject", "object")
]
TRIPLE_COLUMNS = Columns(
    ["image_id", "subject", "predicate", "object"],
    [name for end in _ENDS for name in (end.id, end.attributes)],
    ["width", "height", *_SUBJECT.box, *_OBJECT.box],
    {"image": "image_id", "relation": "predicate", "relationship": "predicate"}
    | {f"image_{side}": side for side in ("width", "height")}
    | {f"{end.name}_attribute": end.attributes for end in _ENDS}
    | {f"{end.name}_{s}": f"{end.name}_{s[0]}" for end in _ENDS for s in ("width", "height")},
)

Box = tuple[float | None, ...]
Mention = tuple[str, str, Box]  # an object's id, name and box, as far as one row gives them


def _box(triple: Mapping[str, Any], end: _EndColumns) -> Box:
    if triple.keys().isdisjoint(end.box):
        return ()
    x, y, w, h = end.box
    try:  # most are four plain numbers, and `number` would take a quarter of the reading
        plain = float(triple[x]), float(triple[y]), float(triple[w]), float(triple[h])
        if math.isfinite(sum(plain)):
            return plain
    except (KeyError, TypeError, ValueError):
        pass
    box = tuple([number(triple, side) for side in end.box])
    if 0 < box.count(None) < len(box):
        raise ValueError(f"its {end.name} has part of a box, without {end.box[box.index(None)]}")
    return () if None in box else box


class Triples:
    """Those of one image. Mentions of a name are one object, unless ids or boxes part them."""

    __slots__ = ("_attributes", "_mentions", "_relations", "_size")  # a file's all wait in memory

    def __init__(self) -> None:
        self._mentions: dict[Mention, int] = {}
        self._attributes: dict[tuple[int, str], None] = {}
        self._relations: list[tuple[int, str, int]] = []
        self._size: dict[str, float] = {}

    def add(self, triple: Mapping[str, Any], repairs: Counter[str]) -> None:
        """With neither predicate nor object, it only says that its subject is there."""
        subject = self._mention(triple, _SUBJECT, repairs)
        target = self._mention(triple, _OBJECT, repairs)
        predicate = cell(triple.get("predicate"))
        if subject is None:
            raise ValueError("it has no subject")
        if predicate and target is not None:
            self._relations.append((subject, label(predicate, repairs), target))
        elif predicate:
            raise ValueError(f"it has the predicate {predicate!r} and no object")
        elif target is not None:
            raise ValueError("it has an object and no predicate")
        for side in ("width", "height"):
            length = number(triple, side)
            if length is not None and self._size.setdefault(side, length) != length:
                raise ValueError(f"the image's {side} is {length:g}, and was {self._size[side]:g}")

    def _mention(
        self, triple: Mapping[str, Any], end: _EndColumns, repairs: Counter[str]
    ) -> int | None:
        name, object_id = cell(triple.get(end.name)), without_point(cell(triple.get(end.id)))
        if not name and not object_id:
            return None
        mention = object_id, label(name, repairs), _box(triple, end)
        position = self._mentions.setdefault(mention, len(self._mentions))
        if listed := triple.get(end.attributes):
            for attribute in cells(listed, _SEPARATORS):
                self._attributes[position, label(attribute, repairs)] = None
        return position

    def _objects(self) -> list[Mention]:
        """For each mention, all that is known of the object that it means."""
        by_id: dict[str, Mention] = {}
        for object_id, name, box in self._mentions:
            if object_id:
                _, known_name, known_box = by_id.get(object_id, ("", "", ()))
                if name and known_name not in ("", name):
                    raise ValueError(f"object {object_id!r} is both {known_name!r} and {name!r}")
                if box and known_box not in ((), box):
                    raise ValueError(f"object {object_id!r} has two different boxes")
                by_id[object_id] = object_id, name or known_name, box or known_box
        fitting: dict[tuple[str, Box], list[Mention]] = defaultdict(list)

        def enter(whole: Mention) -> None:
            for box in {whole[2], ()}:
                fitting[whole[1], box].append(whole)

        for whole in by_id.values():
            if not whole[1]:
                raise ValueError(f"no row gives the name of object {whole[0]!r}")
            enter(whole)
        # Those with a box first, so that a bare name finds them wherever its row is.
        for mention in sorted(self._mentions, key=lambda mention: not mention[2]):
            if not mention[0] and not fitting[mention[1:]]:
                enter(mention)
        objects = []
        for object_id, name, box in self._mentions:
            found = [by_id[object_id]] if object_id else fitting[name, box]
            if len(found) > 1:
                raise ValueError(
                    f"{len(found)} objects are named {name!r}, and a row has no id or box that "
                    "says which it means"
                )
            objects += found
        return objects

    def scene(self, image_id: str, repairs: Counter[str]) -> Row:
        positions: dict[Mention, int] = {}
        at = [positions.setdefault(whole, len(positions)) for whole in self._objects()]
        taken = {object_id for object_id, _, _ in positions}
        objects: list[Row] = []
        for object_id, name, box in positions:
            if not object_id:
                object_id = name
                while object_id in taken:
                    object_id += f"#{len(objects)}"
                taken.add(object_id)
            sides = dict(zip("xywh", box or [None] * 4, strict=True))
            objects.append({"id": object_id, "name": name, "attributes": [], **sides})
        for position, attribute in dict.fromkeys((at[m], each) for m, each in self._attributes):
            objects[position]["attributes"].append(attribute)
        distinct = dict.fromkeys((at[s], predicate, at[o]) for s, predicate, o in self._relations)
        if repeated := len(self._relations) - len(distinct):
            repairs["repeated relations dropped"] += repeated
        return {
            "image_id": image_id,
            "width": self._size.get("width"),
            "height": self._size.get("height"),
            "objects": objects,
            "relations": [{"subject": s, "predicate": p, "object": o} for s, p, o in distinct],
        }
