"""Random descriptions of a scene's objects: true ones, and ones that are false by one detail."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from dmgnn.datasets.generated.knowledge import ATTRIBUTE_KINDS, OPPOSITES
from dmgnn.datasets.generated.scene import Description, Link, Scene, categories_of, kinds_of

T = TypeVar("T")

MIRRORED = {"to the left of": "to the right of", "to the right of": "to the left of"}


class Unsuitable(Exception):
    """This try did not give a clear question."""


def need(condition: object) -> None:
    if not condition:
        raise Unsuitable


class Decoys(NamedTuple):
    """Labels of all the scenes, as frequent as there, so that a wrong one is no rarer."""

    names: list[str]
    attributes: list[str]
    predicates: list[str]
    by_kind: dict[str, list[str]]  # attributes
    by_category: dict[str, list[str]]  # names

    @classmethod
    def of(cls, names: list[str], attributes: list[str], predicates: list[str]) -> Decoys:
        decoys = cls(names, attributes, [p for p in predicates if p not in MIRRORED], {}, {})
        for attribute in attributes:
            for kind in kinds_of(attribute):
                decoys.by_kind.setdefault(kind, []).append(attribute)
        for name in names:
            for category in categories_of(name):
                decoys.by_category.setdefault(category, []).append(name)
        return decoys


class Describer:
    def __init__(self, scene: Scene, decoys: Decoys, rng: random.Random) -> None:
        self.scene, self.decoys, self.rng = scene, decoys, rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        need(options)
        return options[int(self.rng.random() * len(options))]

    def any_object(self) -> int:
        """Questions favour things of a category, and things with attributes."""
        scene = self.scene
        drawn = [self.pick(range(len(scene.names))) for _ in range(2)]
        return max(drawn, key=lambda n: bool(categories_of(scene.names[n]) or scene.attributes[n]))

    def other_attribute(self, attribute: str, kind: str | None = None) -> str:
        """Often another object's, so that finding it in the scene is not enough."""
        kind = kind or next(iter(kinds_of(attribute)), None)
        if attribute in OPPOSITES and (kind is None or self.chance(0.5)):
            return OPPOSITES[attribute]
        here = [value for values in self.scene.attributes for value in values]
        elsewhere = self.decoys.attributes
        if kind is not None:
            here = [value for value in here if value in ATTRIBUTE_KINDS[kind]]
            elsewhere = self.decoys.by_kind.get(kind, [])
        here = [value for value in here if value != attribute]
        other = self.pick(here if here and self.chance(0.5) else elsewhere)
        need(other != attribute)
        return other

    def other_name(self, name: str) -> str:
        categories = categories_of(name)
        if self.chance(0.3):
            return self.pick(list(filter(None, self.scene.names)))
        if categories and self.chance(0.7):
            return self.pick(self.decoys.by_category.get(self.pick(categories), []))
        return self.pick(self.decoys.names)

    def link(self, position: int, hops: int = 1) -> Link:
        """Left and right are most of a graph's relations, and must not crowd out the others."""
        links = self.scene.links[position]
        keys = [key for key in links if key[0] not in MIRRORED]
        key = self.pick(keys if keys and self.chance(0.7) else list(links))
        other = self.pick(links[key])
        need(other != position and key[0])
        return Link(*key, self.describe(other, hops - 1, attribute=0.25, link=0.2))

    def describe(
        self,
        position: int,
        hops: int = 2,
        attribute: float = 0.25,
        link: float = 0.35,
        noun: str | None = None,
    ) -> Description:
        """`attribute` and `link` are the chances of mentioning one."""
        scene, name = self.scene, self.scene.names[position]
        if noun is None:
            general = categories_of(name) and self.chance(0.15)
            noun = self.pick(categories_of(name)) if general else name
        described = Description(noun)
        if scene.attributes[position] and self.chance(attribute):
            value = self.pick(scene.attributes[position])
            described = described._replace(attribute=value)
            if self.chance(0.2):
                described = described._replace(attribute=self.other_attribute(value), negated=True)
        if hops and scene.links[position] and self.chance(link):
            described = described._replace(link=self.link(position, hops))
        elif scene.sides(position) and self.chance(0.06):
            described = described._replace(side=self.pick(scene.sides(position)))
        need(name and position in scene.find(described))
        return described

    def identify(self, position: int, **chances: Any) -> Description:
        """A description that fits this object alone."""
        described = self.describe(position, 2, **chances)
        if self.scene.find(described) != [position]:
            chances = {"attribute": 0.5, "link": 0.7} | chances
            described = self.describe(position, 2, **chances)
        need(self.scene.find(described) == [position])
        return described

    def _altered(self, described: Description) -> Description:
        noun, attribute, negated, _, link = described
        if link is not None and self.chance(0.7):
            if self.chance(0.4):
                return described._replace(link=link._replace(other=self._altered(link.other)))
            predicate = MIRRORED.get(link.predicate) or self.pick(self.decoys.predicates)
            return described._replace(link=link._replace(predicate=predicate))
        if attribute is not None and self.chance(0.75):
            if negated or self.chance(0.3):
                holders = self.scene.find(Description(noun))
                held = self.pick(self.scene.attributes[self.pick(holders)])
                return described._replace(attribute=held, negated=True)
            return described._replace(attribute=self.other_attribute(attribute))
        return described._replace(noun=self.other_name(noun))

    def claim(self, true: bool, **chances: Any) -> Description:
        """One that fits some object, or none."""
        described = self.describe(self.any_object(), 2, **chances)
        if true:
            return described
        # Retried here, or the descriptions that are easy to falsify would mean "no".
        for _ in range(4):
            altered = self._altered(described)
            if not self.scene.find(altered):
                return altered
        raise Unsuitable
