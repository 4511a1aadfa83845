"""Text to words, and words to rows of the embedding table."""

from __future__ import annotations

import re
import unicodedata
import zlib
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from dmgnn.ragged import Ints, Ragged, pointers

UNKNOWN = 0  # the id of every word that has no vector
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})((?<!s)s|ies|es|ie|e|y)$")
_IRREGULAR = {
    "men": "man",
    "women": "woman",
    "children": "child",
    "people": "person",
    "feet": "foot",
    "teeth": "tooth",
    "geese": "goose",
    "mice": "mouse",
}
_IRREGULAR_PLURALS = {one: many for many, one in _IRREGULAR.items()}
_PLURAL_ENDINGS = [
    ("(?<![aeiou])y$", "ies"),
    ("(?<![fo])fe?$", "ves"),
    ("(s|x|[cs]h|ato|go)$", r"\1es"),
]


def split_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits: "Man's T-shirt?" gives man, s, t, shirt."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def is_plural(noun: str) -> bool:
    return noun in _IRREGULAR or bool(re.search(r"\w{3}(?<![su])(?<![ns]i)s$", noun))


def plural(noun: str) -> str:
    if is_plural(noun) or noun in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS.get(noun, noun)
    for ending, changed in _PLURAL_ENDINGS:
        if re.search(ending, noun):
            return re.sub(ending, changed, noun)
    return noun + "s"


def stem(word: str) -> str:
    """Crude, but the same for most forms of a word: leaf and leaves, sit and sitting."""
    word = re.sub("v$", "f", _ENDING.sub("", _IRREGULAR.get(word, word)))
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{3})ing$", "", word))


def _hashes(texts: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(text.encode()) for text in texts], np.int64)


class Vocabulary:
    """The words that have a vector."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._ids = {word: position for position, word in enumerate(words, UNKNOWN + 1)}

    def find(self, words: Iterable[str]) -> Ints:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int32)

    def encode(self, texts: Iterable[str], keep_unknown: bool = True) -> Ragged:
        """The word ids of each text. A text left with no word gets one unknown word."""
        tokens, lexicon = tokenize(texts, self)
        return lexicon.ids_of(tokens, keep_unknown)


class Lexicon:
    """The distinct words of some texts. Its hashes tell words apart even if they have no vector."""

    def __init__(self, words: list[str], vocabulary: Vocabulary) -> None:
        self.words, self.vocabulary = words, vocabulary
        self.ids = vocabulary.find(words)

    @cached_property
    def keys(self) -> Ints:
        return _hashes(self.words)

    @cached_property
    def stems(self) -> Ints:
        return _hashes(map(stem, self.words))

    @cached_property
    def plurals(self) -> Ints:
        return np.array(list(map(is_plural, self.words)), np.int64)

    def ids_of(self, tokens: Ragged, keep_unknown: bool = True) -> Ragged:
        ids = self.ids[tokens.values]
        if keep_unknown:
            return Ragged(ids, tokens.ptr)
        kept = ids != UNKNOWN
        none_known = np.diff(pointers(kept)[tokens.ptr]) == 0
        kept[tokens.ptr[:-1][none_known]] = True
        return Ragged(ids[kept], pointers(kept)[tokens.ptr])


def tokenize(texts: Iterable[str], vocabulary: Vocabulary) -> tuple[Ragged, Lexicon]:
    """Each text as positions in a lexicon. A text with no word gets an empty one."""
    positions: dict[str, int] = {}
    values, ptr = array("i"), array("q", [0])
    for text in texts:
        values.extend([positions.setdefault(w, len(positions)) for w in split_words(text) or [""]])
        ptr.append(len(values))
    return Ragged(np.asarray(values), np.asarray(ptr)), Lexicon(list(positions), vocabulary)
