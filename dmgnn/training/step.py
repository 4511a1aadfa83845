"""One optimiser step. Nothing in it waits for the device."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dmgnn.devices import autocast, on_device
from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.network import Network, Scores
from dmgnn.ragged import Ints
from dmgnn.settings import TrainingSettings
from dmgnn.training.optimizers import build_optimizers


def summed_loss(scores: Scores, targets: Tensor) -> Tensor:
    """A question none of whose candidates is right adds nothing."""
    logits = scores.logits.float()
    if scores.answers is None:
        return cross_entropy(logits, targets, reduction="sum")
    right = scores.answers == targets[:, None]
    right |= ~right.any(1, keepdim=True)
    return (logits.logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)).sum()


class Trainer:
    def __init__(self, network: Network, settings: TrainingSettings) -> None:
        self.network = network
        self.settings = settings
        self.parameters = list(network.parameters())
        self.optimizers = build_optimizers(network, settings)

    def set_learning_rate(self, rate: float) -> None:
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def step(self, examples: Examples, targets: Ints, selection: Selection) -> Tensor:
        """Returns the batch's summed loss."""
        with autocast(self.network.device, self.settings.precision):
            scores = self.network.score(examples, selection)
        loss = summed_loss(scores, on_device(targets[selection.questions], scores.logits))
        self.network.zero_grad()
        # Over the full batch size, so that a question in a short batch weighs no more than others.
        (loss / self.settings.batch_questions).backward()
        torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.gradient_clip, foreach=True)
        for optimizer in self.optimizers:
            optimizer.step()
        return loss.detach()
