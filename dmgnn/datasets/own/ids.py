"""Why an image id matches none. Ids are text, so 007 and 7 are two images."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable

_AS_TEXT = "a spreadsheet does that to a column that is not formatted as text"


def _as_number(image_id: str) -> str:
    found = re.fullmatch(r"'?0*(\d+)([.,]0+)?", image_id)
    return found[1] if found else image_id


_DIFFERENCES: list[tuple[Callable[[str], str], str]] = [
    (_as_number, f"the same number with other zeros: {_AS_TEXT}"),
    (str.casefold, "in another letter case"),
    (lambda text: unicodedata.normalize("NFC", text), "with its accents encoded differently"),
    (lambda text: re.sub(r".*[/\\]|\.[A-Za-z]{3,4}$", "", text), "but for a folder or a suffix"),
]


def near_miss(image_id: str, known: Iterable[str]) -> str:
    """The end of a message that says that `image_id` is not among `known`."""
    known = list(known)
    for simplified, difference in _DIFFERENCES:
        wanted = simplified(image_id)
        if (found := next((k for k in known if simplified(k) == wanted), None)) is not None:
            return f"; {found!r} is, {difference}"
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+?\d+", image_id):
        return f"; it is a rounded number: {_AS_TEXT}"
    return f"; its ids are like {known[0]!r}" if known else ""
