"""Lends this machine's GPUs to jobs. Snakemake can count them, but it assigns none."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from shutil import which
from threading import Condition

from dmgnn.errors import DmgnnError

_VISIBLE = "CUDA_VISIBLE_DEVICES"


class Gpus:
    def __init__(self) -> None:
        self._lent: set[str] = set()
        self._returned = Condition()

    @cached_property
    def _cards(self) -> list[str]:
        """Found without torch, which takes seconds to import."""
        if _VISIBLE in os.environ:  # CUDA reads it up to the first entry that is no device
            names = (name.strip() for name in os.environ[_VISIBLE].split(","))
            return list(
                takewhile(lambda name: name.startswith((*"0123456789", "GPU-", "MIG-")), names)
            )
        if not which("nvidia-smi"):
            return []
        # By UUID, because nvidia-smi and CUDA may number the cards differently.
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        listed = subprocess.run(command, capture_output=True, text=True)
        return listed.stdout.split() if listed.returncode == 0 else []

    @contextmanager
    def lent(self, count: int) -> Iterator[dict[str, str]]:
        """Waits until that many are free. Gives the variables that show a process only those."""
        if not count or not self._cards:
            yield {}
            return
        if count > len(self._cards):
            raise DmgnnError(f"devices is {count}, but only {len(self._cards)} GPUs are visible")
        with self._returned:
            self._returned.wait_for(lambda: len(self._lent) + count <= len(self._cards))
            own = [card for card in self._cards if card not in self._lent][:count]
            self._lent.update(own)
        try:
            yield {_VISIBLE: ",".join(own)}
        finally:
            with self._returned:
                self._lent.difference_update(own)
                self._returned.notify_all()


GPUS = Gpus()
