"""All that a training needs in order to go on from the middle of an epoch."""

from __future__ import annotations

import io
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dmgnn.files import replacing
from dmgnn.training.step import Trainer


class Epoch(NamedTuple):
    loss: float
    holdout_accuracy: float  # percent
    learning_rate: float  # at its end
    seconds: float  # of training, without the holdout
    questions: int


@dataclass
class Progress:
    history: list[Epoch] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights of the best epoch
    # Of the epoch under way:
    steps: int = 0
    summed_loss: float = 0.0
    seconds: float = 0.0


class Checkpoint:
    """One file, which each save replaces. Its path must name the settings, data and code.

    The order of the batches follows from the seed and the epoch, and what a network counts follows
    from the data, so neither is stored.
    """

    def __init__(self, path: Path | None = None, every_seconds: float = float("inf")) -> None:
        self._path, self._every_seconds = path, every_seconds
        self._opened = self._saved = time.monotonic()
        self._earlier_seconds = 0.0
        self.started = time.time()  # of the first attempt
        self.resumes = 0

    @property
    def seconds(self) -> float:
        """Of all attempts, without the pauses between them and the work that was lost."""
        return self._earlier_seconds + time.monotonic() - self._opened

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved >= self._every_seconds

    def save(self, trainer: Trainer, progress: Progress) -> None:
        self._saved = time.monotonic()
        if not self._path or not trainer.team.leads:
            return
        state = {
            "trainer": trainer.state(),
            "progress": vars(progress) | {"history": list(map(tuple, progress.history))},
            "attempts": (self.started, self.seconds, self.resumes),
        }
        content = io.BytesIO()  # torch's own writer does not say that the disk is full
        torch.save(state, content)
        with replacing(self._path) as draft:
            draft.write_bytes(content.getbuffer())

    def restore(self, trainer: Trainer) -> Progress:
        if not self._path or not self._path.exists():
            return Progress()
        state: dict[str, Any] = torch.load(self._path, map_location="cpu", weights_only=True)
        trainer.restore(state["trainer"])
        self.started, self._earlier_seconds, resumes = state["attempts"]
        self.resumes = resumes + 1
        history = [Epoch(*epoch) for epoch in state["progress"].pop("history")]
        return Progress(history, **state["progress"])
