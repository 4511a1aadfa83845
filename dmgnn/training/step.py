"""One optimiser step. Nothing in it waits for the device."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dmgnn.devices import autocast, on_device
from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.networks import Network
from dmgnn.ragged import Ints
from dmgnn.settings import TrainingSettings


class Trainer:
    def __init__(self, network: Network, settings: TrainingSettings) -> None:
        self.network = network
        self.settings = settings
        self.parameters = list(network.parameters())
        self.optimizer = torch.optim.Adam(self.parameters, settings.learning_rate, fused=True)

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def step(self, examples: Examples, targets: Ints, selection: Selection) -> Tensor:
        """Returns the batch's summed loss."""
        with autocast(self.network.device, self.settings.precision):
            logits = self.network(examples, selection)
        target = on_device(targets[selection.questions], logits)
        loss = cross_entropy(logits.float(), target, reduction="sum")
        self.optimizer.zero_grad()
        # Over the full batch size, so that a question in a short batch weighs no more than others.
        (loss / self.settings.batch_questions).backward()
        torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.gradient_clip, foreach=True)
        self.optimizer.step()
        return loss.detach()
