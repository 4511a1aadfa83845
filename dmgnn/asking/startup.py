"""A faster start for the commands that someone waits for."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    """Keeps the garbage collector off what is loaded meanwhile, now and at the exit.

    Libraries stay until the end, and searching them for cycles takes a quarter of a command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
