"""Finding out why a training's numbers are no longer finite."""

from __future__ import annotations

import math

import torch

from dmgnn.errors import DmgnnError
from dmgnn.training.step import Trainer


def _cause(trainer: Trainer, updated: bool) -> str:
    if not trainer.network.words.table.isfinite().all():
        return "the word vectors are not all finite; check their file"
    if not updated:
        return "no weight had been updated yet, so the fault is in the data or the model's code"
    settings = trainer.settings
    return f"it diverged; lower learning_rate from {settings.learning_rate:g}" + (
        ", or set precision to float32" if settings.precision != "float32" else ""
    )


def require_finite_losses(trainer: Trainer, losses: list[float], epoch: int, steps: int) -> None:
    """`losses` are those of the last of the epoch's `steps` steps so far."""
    for step, loss in enumerate(losses, steps - len(losses) + 1):
        if not math.isfinite(loss):
            cause = _cause(trainer, updated=(epoch, step) != (0, 1))
            raise DmgnnError(f"the loss became {loss} at step {step} of epoch {epoch + 1}: {cause}")


def require_finite_weights(trainer: Trainer, epoch: int, steps: int) -> None:
    """A finite loss can have gradients that are not, and the last step has no loss after it."""
    if not torch.stack([weights.isfinite().all() for weights in trainer.parameters]).all():
        raise DmgnnError(
            f"the weights were not finite after step {steps} of epoch {epoch + 1}: "
            + _cause(trainer, updated=True)
        )
