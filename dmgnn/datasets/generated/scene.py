"""A scene graph that can be asked which objects fit a description."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from dmgnn.datasets.generated.knowledge import ATTRIBUTE_KINDS, CATEGORIES
from dmgnn.text import plural, split_words

ANYTHING = "thing"
SIDES = {"left": (0, -1), "right": (0, 1), "top": (1, -1), "bottom": (1, 1)}  # axis, direction
_CLEARLY = 0.05  # how far a centre must be from the middle to be on a side, of the picture


class Link(NamedTuple):
    predicate: str
    as_subject: bool  # whether the described object is the relation's subject
    other: Description


class Description(NamedTuple):
    noun: str  # a name, a category or ANYTHING
    attribute: str | None = None
    negated: bool = False  # of the attribute
    side: str | None = None
    link: Link | None = None


@cache
def noun_key(label: str) -> str:
    """A key that a label shares with its plural."""
    *others, last = split_words(label) or [""]
    return " ".join([*others, plural(last)])


_CATEGORIES_OF = defaultdict(list)
for _category, _names in CATEGORIES.items():
    for _name in (_category, *_names):
        _CATEGORIES_OF[noun_key(_name)].append(_category)


@cache
def categories_of(name: str) -> list[str]:
    return sorted(set(_CATEGORIES_OF.get(noun_key(name), ())))


@cache
def kinds_of(attribute: str) -> list[str]:
    return [kind for kind, values in ATTRIBUTE_KINDS.items() if attribute in values]


class Scene:
    def __init__(self, graph: dict[str, Any], attributes: dict[str, Any]) -> None:
        """From a row of the object graph's table and of the attribute table."""
        self.names: list[str] = graph["names"]
        self.context: list[str] = graph["context"] or []
        self._boxes: list[float] = graph["boxes"] or []
        self.attributes: list[list[str]] = [[] for _ in self.names]
        for owner, attribute in zip(attributes["objects"], attributes["attributes"], strict=True):
            if attribute:
                self.attributes[owner].append(attribute)
        # By object: the others, by predicate and by whether the object is the subject.
        self.links: list[dict[tuple[str, bool], list[int]]] = [{} for _ in self.names]
        edges = zip(graph["subjects"], graph["predicates"], graph["objects"], strict=True)
        for subject, predicate, target in edges:
            self.links[subject].setdefault((predicate, True), []).append(target)
            self.links[target].setdefault((predicate, False), []).append(subject)
        self._called: dict[str, list[int]] = {noun_key(ANYTHING): list(range(len(self.names)))}
        for position, name in enumerate(self.names):
            # A teddy bear is called a bear, so a question about bears would be unclear.
            nouns = {name, name.rpartition(" ")[2], *categories_of(name)}
            for key in set(map(noun_key, nouns)) - {noun_key(ANYTHING)}:
                self._called.setdefault(key, []).append(position)

    def is_on(self, position: int, side: str, margin: float = 0.0) -> bool:
        axis, direction = SIDES[side]
        box = self._boxes[4 * position : 4 * position + 4]
        return bool(box) and direction * ((box[axis] + box[axis + 2]) / 2 - 0.5) > margin

    def sides(self, position: int) -> list[str]:
        return [side for side in SIDES if self.is_on(position, side, _CLEARLY)]

    def values(self, position: int, kind: str) -> list[str]:
        return [value for value in self.attributes[position] if kind in kinds_of(value)]

    def find(self, description: Description) -> list[int]:
        noun, attribute, negated, side, link = description
        found = self._called.get(noun_key(noun), [])
        if attribute is not None:
            found = [n for n in found if (attribute in self.attributes[n]) != negated]
        if side is not None:
            found = [n for n in found if self.is_on(n, side)]
        if link is not None and found:
            others, key = set(self.find(link.other)), (link.predicate, link.as_subject)
            found = [n for n in found if not others.isdisjoint(self.links[n].get(key, ()))]
        return found
