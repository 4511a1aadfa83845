"""Questions with known answers, generated from any row of the scene table.

A question refers to an object by a name that occurs once in its scene, and is kept only if the
graph allows exactly one answer.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dmgnn.parquet import Row

ATTRIBUTE_KINDS = {
    "color": [
        "red",
        "blue",
        "green",
        "yellow",
        "white",
        "black",
        "brown",
        "gray",
        "orange",
        "pink",
        "purple",
    ],
    "material": [
        "wood",
        "metal",
        "plastic",
        "glass",
        "stone",
        "leather",
        "brick",
        "concrete",
        "paper",
    ],
    "size": ["small", "large", "tiny", "huge"],
}


class Question(NamedTuple):
    text: str
    answer: str
    structural: str  # the three kinds of type that GQA gives
    semantic: str
    detailed: str


class _Scene:
    def __init__(self, row: Row) -> None:
        self.names: list[str] = [entry["name"] for entry in row["objects"]]
        self.attributes: list[list[str]] = [entry["attributes"] for entry in row["objects"]]
        occurrences = Counter(self.names)
        self.named_once = [n for n, name in enumerate(self.names) if occurrences[name] == 1]
        self._targets: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._sources: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for edge in row["relations"]:
            self._targets[edge["subject"]][edge["predicate"]].add(edge["object"])
            self._sources[edge["object"]][edge["predicate"]].add(edge["subject"])

    def hops(self, start: int, backwards: bool = False) -> Iterator[tuple[str, int]]:
        """Each predicate that leads from `start` to exactly one object, another one."""
        for predicate, ends in (self._sources if backwards else self._targets)[start].items():
            if len(ends) == 1 and start not in ends:
                yield predicate, next(iter(ends))

    def values(self, position: int) -> Iterator[tuple[str, str]]:
        """Each kind of attribute of which the object has exactly one."""
        for kind, known in ATTRIBUTE_KINDS.items():
            found = [attribute for attribute in self.attributes[position] if attribute in known]
            if len(found) == 1:
                yield kind, found[0]


def _attribute(scene: _Scene, start: int, _: random.Random) -> Iterator[Question]:
    for kind, value in scene.values(start):
        text = f"What {kind} is the {scene.names[start]}?"
        yield Question(text, value, "query", "attr", "attribute")


def _verify(scene: _Scene, start: int, rng: random.Random) -> Iterator[Question]:
    for kind, value in scene.values(start):
        # The wrong value is another object's, so that finding it in the scene is not enough.
        others = [
            other
            for position in scene.named_once
            for other_kind, other in scene.values(position)
            if other_kind == kind and other != value
        ]
        if others:
            asked, answer = rng.choice([(value, "yes"), (rng.choice(others), "no")])
            text = f"Is the {scene.names[start]} {asked}?"
            yield Question(text, answer, "verify", "attr", "verify")


def _relation(scene: _Scene, start: int, _: random.Random) -> Iterator[Question]:
    name = scene.names[start]
    for predicate, end in scene.hops(start):
        text = f"What is the {name} {predicate}?"
        yield Question(text, scene.names[end], "query", "rel", "relation")
    for predicate, end in scene.hops(start, backwards=True):
        text = f"What is {predicate} the {name}?"
        yield Question(text, scene.names[end], "query", "rel", "relation")


def _related_attribute(scene: _Scene, start: int, _: random.Random) -> Iterator[Question]:
    for predicate, end in scene.hops(start):
        for kind, value in scene.values(end):
            text = f"What {kind} is the thing that the {scene.names[start]} is {predicate}?"
            yield Question(text, value, "query", "rel", "related_attribute")


def _two_hops(scene: _Scene, start: int, _: random.Random) -> Iterator[Question]:
    for first, middle in scene.hops(start):
        for second, end in scene.hops(middle):
            if end != start:
                text = f"The {scene.names[start]} is {first} something. What is that {second}?"
                yield Question(text, scene.names[end], "query", "rel", "two_hops")


_TEMPLATES: tuple[Callable[[_Scene, int, random.Random], Iterator[Question]], ...] = (
    _attribute,
    _verify,
    _relation,
    _related_attribute,
    _two_hops,
)


def generate_questions(row: Row, count: int, rng: random.Random) -> list[Question]:
    """Up to `count` distinct questions, spread evenly over the templates that the scene allows."""
    scene = _Scene(row)
    ranked = []
    for template in _TEMPLATES:
        options = [q for start in scene.named_once for q in template(scene, start, rng)]
        rng.shuffle(options)
        ranked += [(rank + rng.random(), question) for rank, question in enumerate(options)]
    return [question for _, question in sorted(ranked)[:count]]
