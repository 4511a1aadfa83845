"""Every text that a model could answer with, numbered once for a set of questions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dmgnn.ragged import Ints, Ragged, list_pointers
from dmgnn.text import Vocabulary

NO_ANSWER = -1  # pads a question's candidates


class AnswerSpace:
    """A model's answer list comes first, so a position in it is a position here."""

    def __init__(self, listed: Sequence[str], labels: list[str], words: list[str]) -> None:
        self._positions = {text: position for position, text in enumerate(listed)}
        self.of_labels, self.of_words = self.add(labels), self.add(words)

    def add(self, texts: Iterable[str]) -> Ints:
        known = self._positions
        positions = [known.setdefault(text, len(known)) if text else NO_ANSWER for text in texts]
        return np.array(positions, np.int64)

    @property
    def texts(self) -> pa.Array:
        return pa.array(list(self._positions), pa.string())

    def find(self, answers: pa.ChunkedArray) -> Ints:
        """An answer that is not here gets a number that no candidate has."""
        absent = len(self._positions)
        positions: Ints = pc.index_in(answers, self.texts).fill_null(absent).to_numpy()
        return positions


class Choices:
    """The candidates of multiple-choice questions. Makes room for them in `space`."""

    def __init__(self, lists: pa.Array, space: AnswerSpace, vocabulary: Vocabulary) -> None:
        encoded = lists.flatten().dictionary_encode()
        texts = encoded.dictionary.to_pylist()
        self.by_question = Ragged(encoded.indices.to_numpy(), list_pointers(lists))
        self.words = vocabulary.encode(texts, keep_unknown=False)  # by distinct choice
        self.answers = space.add(texts)  # by distinct choice
