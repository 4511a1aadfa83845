"""Free-text answers in the normal form of the VQA benchmark."""

from __future__ import annotations

import re
from functools import lru_cache

_MARKS = re.compile(r"""[;/\[\]"{}()=+\\_\-><@`,?!]""")
_THOUSANDS = re.compile(r"\d,\d")
_FULL_STOP = re.compile(r"\.(?!\d)")
_COUNTING = "zero one two three four five six seven eight nine ten"
_NUMBERS = {"none": "0"} | {word: str(n) for n, word in enumerate(_COUNTING.split())}
_ARTICLES = ("a", "an", "the")


@lru_cache(maxsize=1 << 16)
def normalise_answer(answer: str) -> str:
    """Unlike VQA's, it leaves an answer that would vanish, such as the letter "A." or "+"."""
    answer = " ".join(answer.lower().split())

    def gap(found: re.Match[str]) -> str:
        closes = f"{found[0]} " in answer or f" {found[0]}" in answer or _THOUSANDS.search(answer)
        return "" if closes else " "

    words = _FULL_STOP.sub("", _MARKS.sub(gap, answer)).split()
    kept = [_NUMBERS.get(word, word) for word in words if word not in _ARTICLES]
    return " ".join(kept or words) or answer.rstrip(".") or answer
