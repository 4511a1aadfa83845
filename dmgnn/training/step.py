"""One optimiser step. Nothing in it waits for the device."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel

from dmgnn.devices import autocast, on_device
from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.network import Network, Scores
from dmgnn.ragged import Ints
from dmgnn.settings import TrainingSettings
from dmgnn.training.optimizers import build_optimizers
from dmgnn.training.team import ALONE, Team, part_of


def summed_loss(scores: Scores, targets: Tensor) -> Tensor:
    """A question none of whose candidates is right adds nothing."""
    logits = scores.logits.float()
    if scores.answers is None:
        return cross_entropy(logits, targets, reduction="sum")
    right = scores.answers == targets[:, None]
    right |= ~right.any(1, keepdim=True)
    return (logits.logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)).sum()


class _Loss(nn.Module):
    """DDP sees only what goes through `forward`, and a network does more in `score`."""

    def __init__(self, network: Network, precision: str) -> None:
        super().__init__()
        self.network, self.precision = network, precision

    def forward(self, examples: Examples, targets: Ints, selection: Selection) -> Tensor:
        with autocast(self.network.device, self.precision):
            scores = self.network.score(examples, selection)
        return summed_loss(scores, on_device(targets[selection.questions], scores.logits))


class Trainer:
    def __init__(self, network: Network, settings: TrainingSettings, team: Team = ALONE) -> None:
        self.network = network
        self.settings = settings
        self.team = team
        self.parameters = list(network.parameters())
        self.optimizers = build_optimizers(network, settings)
        self._loss: nn.Module = _Loss(network, settings.precision)
        if team.size > 1:
            # A batch without attributes or relations leaves some weights unused.
            self._loss = DistributedDataParallel(
                self._loss, forward_sync_buffers=False, find_unused_parameters=True
            )

    def set_learning_rate(self, rate: float) -> None:
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def backward(self, examples: Examples, targets: Ints, selection: Selection) -> Tensor:
        """Leaves every process with the whole batch's gradients. Returns its summed loss."""
        if self.team.size == 1:
            loss: Tensor = self._loss(examples, targets, selection)
        elif len(own := self.team.own(examples, selection.questions)):
            loss = self._loss(examples, targets, part_of(selection, own))
        else:  # with fewer images than processes, the others still wait for this one's gradients
            loss = 0 * self._loss(examples, targets, part_of(selection, np.arange(1)))
        self.network.zero_grad()
        # Over the full batch size, so that a question in a short batch weighs no more than others.
        # DDP takes the mean of the processes' gradients, where their sum is wanted.
        (loss / (self.settings.batch_questions / self.team.size)).backward()
        return self.team.sum(loss.detach())

    def step(self, examples: Examples, targets: Ints, selection: Selection) -> Tensor:
        """Returns the batch's summed loss."""
        loss = self.backward(examples, targets, selection)
        torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.gradient_clip, foreach=True)
        for optimizer in self.optimizers:
            optimizer.step()
        return loss

    def state(self) -> dict[str, Any]:
        on_cuda = self.network.device.type == "cuda"
        return {
            "weights": [weights.detach() for weights in self.parameters],
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "random": torch.cuda.get_rng_state() if on_cuda else torch.get_rng_state(),
        }

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for weights, saved in zip(self.parameters, state["weights"], strict=True):
            weights.copy_(saved)
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        on_cuda = self.network.device.type == "cuda"
        (torch.cuda.set_rng_state if on_cuda else torch.set_rng_state)(state["random"])
