"""Questions with known answers, generated from any scene graphs."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

import numpy as np
import pyarrow as pa

from dmgnn.datasets.generated.describing import Decoys, Describer, Unsuitable, need
from dmgnn.datasets.generated.scene import Scene
from dmgnn.datasets.generated.templates import TEMPLATES, Question
from dmgnn.datasets.generated.wording import Wording
from dmgnn.graphs.dual import DualGraphs

_DECOYS = 100_000  # of each sort of label
_TRIES = 8  # of one sort of question, before another is drawn
_SORTS = list(TEMPLATES)
_ODDS = list(accumulate(TEMPLATES.values()))


def _sample(lists: pa.ChunkedArray) -> list[str]:
    labels = lists.combine_chunks().flatten()
    evenly = np.linspace(0, len(labels), min(len(labels), _DECOYS), endpoint=False).astype(int)
    sampled: list[str] = labels.take(evenly).to_pylist()
    return list(filter(None, sampled))


def _ask(describer: Describer, wording: Wording, count: int) -> list[Question]:
    rng, asked = describer.rng, dict[str, Question]()
    for template in rng.choices(_SORTS, cum_weights=_ODDS, k=3 * count):
        if len(asked) == count:
            break
        # Fixed before the tries, so that the answer that is easier to arrange is no commoner.
        truth = rng.random() < 0.5
        for _ in range(_TRIES):
            with suppress(Unsuitable):
                question = template(describer, wording, truth)
                need(question.answer)
                text = f"{question.text[0].upper()}{question.text[1:]}?"
                asked[text] = question._replace(text=text)
                break
    return list(asked.values())


class Generator:
    def __init__(self, graphs: DualGraphs) -> None:
        self._objects, self._attributes = objects, attributes = graphs[0], graphs[2]
        values = _sample(attributes["attributes"]) + _sample(objects["context"])
        self._decoys = Decoys.of(_sample(objects["names"]), values, _sample(objects["predicates"]))

    def ask_all(self, per_image: float, rng: random.Random) -> Iterator[tuple[str, Question]]:
        """Image ids with distinct questions: `per_image` on average, fewer for bare graphs."""
        wording = Wording(rng, self._decoys.attributes)
        for start in range(0, len(self._objects), 1024):
            rows = (
                table.slice(start, 1024).to_pylist() for table in (self._objects, self._attributes)
            )
            for graph, attributes in zip(*rows, strict=True):
                if count := int(per_image + rng.random()):
                    describer = Describer(Scene(graph, attributes), self._decoys, rng)
                    for question in _ask(describer, wording, count):
                        yield graph["image_id"], question
