"""Descriptions and question patterns as English, in varied words."""

from __future__ import annotations

import random
import re
from collections.abc import Collection
from functools import cache

from dmgnn.datasets.generated.knowledge import COUNTABLE
from dmgnn.datasets.generated.scene import Description, kinds_of
from dmgnn.text import is_plural

_ALTERNATIVES = re.compile(r"\(([^()]*)\)")
_SYNONYMS = {"wood": "wooden", "metal": "metallic", "large": "big"}
_PICTURE = "(picture|photo|image|photograph)"


@cache
def _parts(pattern: str) -> list[list[str]]:
    return [part.split("|") for part in _ALTERNATIVES.split(pattern)]


class Wording:
    def __init__(self, rng: random.Random, attributes: Collection[str] = ()) -> None:
        self._random = rng.random
        # Where graphs say "big" themselves, it cannot stand for "large".
        self._synonyms = {one: other for one, other in _SYNONYMS.items() if other not in attributes}

    def say(self, *patterns: str, **fields: str) -> str:
        """One of the patterns, with one of each (this|or that), and then its {fields} filled."""
        draw = self._random
        pattern = patterns[int(draw() * len(patterns))].replace("PICTURE", _PICTURE)
        chosen = "".join([part[int(draw() * len(part))] for part in _parts(pattern)])
        return chosen.format(**fields)

    def be(self, described: Description) -> str:
        return "are" if is_plural(described.noun) else "is"

    def adjective(self, attribute: str) -> str:
        return self._synonyms.get(attribute, attribute) if self._random() < 0.4 else attribute

    def quality(self, attribute: str, negated: bool = False) -> str:
        """What follows "is"."""
        made = "material" in kinds_of(attribute) and self._random() < 0.5
        return "not " * negated + (f"made of {attribute}" if made else self.adjective(attribute))

    def predicate(self, predicate: str) -> str:
        side = re.fullmatch("to the (left|right) of", predicate)
        if side and self._random() < 0.15:
            return self.say("(on the |){side} of", "on the {side} side of", side=side[1])
        return predicate

    def side(self, side: str) -> str:
        if side in ("left", "right"):
            return self.say("on the {s}", "on the {s}( side|) of the PICTURE", s=side)
        return self.say("(at|in) the {s}( part|) of the PICTURE", s=side)

    def noun(self, noun: str) -> str:
        return self.say(*COUNTABLE[noun]) if noun in COUNTABLE else noun

    def phrase(self, described: Description, clause: float = 0.25) -> str:
        """Without an article. `clause` is the chance that an attribute follows its noun."""
        noun, attribute, negated, side, link = described
        text, be = self.noun(noun), self.be(described)
        after = attribute is not None and (negated or (link is None and self._random() < clause))
        if attribute is not None and after:
            text += f" that {be} {self.quality(attribute, negated)}"
        elif attribute is not None:
            text = f"{self.adjective(attribute)} {text}"
        joint = f" and {be} " if after else self.say(" ", " that {be} ", be=be)
        if side is not None:
            text += joint + self.side(side)
        if link is not None and link.as_subject:
            text += f"{joint}{self.predicate(link.predicate)} {self.the(link.other)}"
        elif link is not None:
            that = " and that " if after else self.say(" ", " that ")
            other, predicate = self.the(link.other), self.predicate(link.predicate)
            text += f"{that}{other} {self.be(link.other)} {predicate}"
        return text

    def the(self, described: Description) -> str:
        return f"the {self.phrase(described)}"

    def a(self, described: Description, clause: float = 0.25) -> str:
        text = self.phrase(described, clause)
        if is_plural(described.noun):
            return self.say("any ", "") + text
        article = "an" if text[:1] in "aeiou" else "a"
        return f"{'any' if self._random() < 0.15 else article} {text}"

    def options(self, options: list[str]) -> str:
        return f"{', '.join(options[:-1])} or {options[-1]}"
