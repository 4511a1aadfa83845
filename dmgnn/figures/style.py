"""The colours and the shortened labels that figures and the page share. Needs no matplotlib."""

from __future__ import annotations

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#8c8c8c"


def short(text: str, width: int) -> str:
    text = " ".join(text.split())
    # Cut from the middle, since a sweep's names differ at their ends.
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"
