"""Progress bars that also suit a log file."""

from __future__ import annotations

import sys
from typing import Any

from tqdm import tqdm

_SECONDS_IN_A_FILE = 60  # between lines, where a bar cannot be redrawn


def progress_bar(title: str, unit: str, total: int | None = None, done: int = 0) -> Any:
    on_terminal = sys.stderr.isatty()
    return tqdm(
        desc=title,
        unit=unit,
        total=total,
        initial=done,
        unit_scale=True,
        leave=False,
        delay=0 if on_terminal else _SECONDS_IN_A_FILE,
        mininterval=0.2 if on_terminal else _SECONDS_IN_A_FILE,
        miniters=1,
    )
