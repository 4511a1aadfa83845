"""Text to words, and words to rows of the embedding table."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from dmgnn.ragged import Ragged

UNKNOWN = 0  # the id of every word that has no vector
_WORD = re.compile(r"[^\W_]+")


def split_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits: "Man's T-shirt?" gives man, s, t, shirt."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._ids = {word: position for position, word in enumerate(words, UNKNOWN + 1)}

    def encode(self, texts: Iterable[str], keep_unknown: bool = True) -> Ragged:
        """The word ids of each text. A text left with no word gets one unknown word."""
        values, ptr = array("i"), array("q", [0])
        for text in texts:
            ids = [self._ids.get(word, UNKNOWN) for word in split_words(text)]
            if not keep_unknown:
                ids = [word for word in ids if word != UNKNOWN]
            values.extend(ids or [UNKNOWN])
            ptr.append(len(values))
        return Ragged(np.asarray(values), np.asarray(ptr))
