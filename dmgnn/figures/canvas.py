"""The style that all figures share, and saving them."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

import matplotlib.style
from matplotlib.figure import Figure

from dmgnn.files import replacing

Item = TypeVar("Item")

MAX_MODELS = 20  # a large sweep is read in its table
_STYLE = {
    "text.parse_math": False,  # dollar signs in a name are text
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


def first_models(runs: dict[str, Item]) -> tuple[dict[str, Item], str]:
    """As many as a figure can show, and a note if that is not all."""
    note = f" Only the first {MAX_MODELS} of {len(runs):,} models are drawn."
    return dict(islice(runs.items(), MAX_MODELS)), note if len(runs) > MAX_MODELS else ""


@contextmanager
def drawing(
    paths: list[Path], width: float, height: float, title: str, note: str
) -> Iterator[Figure]:
    """A figure that is saved to each of `paths`, in the format of its suffix. Sizes are inches."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(width, height), layout="constrained")
        lines = (textwrap.fill(line, int(9 * width)) for line in title.splitlines())
        figure.suptitle("\n".join(lines), fontsize=13)
        figure.supxlabel(textwrap.fill(note, int(14 * width)), fontsize=9, color="#444444")
        yield figure
        for path in paths:
            with replacing(path) as draft:
                undated = {"CreationDate": None} if path.suffix == ".pdf" else None
                figure.savefig(draft, format=path.suffix[1:], dpi=130, metadata=undated)
            figure.set_layout_engine("none")  # laid out once: it is most of the drawing's time
