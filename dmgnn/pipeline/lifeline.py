"""A pipe that workers read as their standard input. They stop when it closes.

It closes when Snakemake is told to stop, which by itself would wait for its jobs, and when
Snakemake is killed, which would leave them writing beside the next run.
"""

from __future__ import annotations

import os
import signal
import sys
from functools import partial
from threading import Thread
from typing import Any


class Lifeline:
    def __init__(self) -> None:
        self.end, held = os.pipe()
        self._held = os.fdopen(held, "wb", buffering=0)

    def _cut(self, handler: Any, *arguments: Any) -> None:
        self._held.close()
        handler(*arguments)

    def cut_on_signals(self) -> None:
        """Before the handlers that are there now."""
        for number in (signal.SIGTERM, signal.SIGINT):
            if callable(handler := signal.getsignal(number)):
                signal.signal(number, partial(self._cut, handler))


LIFELINE = Lifeline()


def stop_when_cut() -> None:
    """For a worker."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()
