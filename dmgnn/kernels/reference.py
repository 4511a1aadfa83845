"""The messages as the paper states them: `nn.GRU` on gathered rows. Kernels are held to this."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dmgnn.kernels.message_passing import BiGruMessages
from dmgnn.kernels.neighbours import SIDES

PARAMETERS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_DIRECTION_SUFFIXES = ("_l0", "_l0_reverse")


class GatheredGru(nn.Module):
    """Starts from a copy of the given parameters."""

    def __init__(self, messages: BiGruMessages) -> None:
        super().__init__()
        hidden = messages.hidden
        self.grus = nn.ModuleList(nn.GRU(hidden, hidden, bidirectional=True) for _ in range(SIDES))
        with torch.no_grad():
            for name in PARAMETERS:
                values = getattr(messages, name).flatten(0, 1)
                for parameter, value in zip(self.parts(name), values, strict=True):
                    parameter.copy_(value)

    def parts(self, name: str) -> list[Tensor]:
        """The four parameters that `BiGruMessages` stacks under this name."""
        return [getattr(gru, name + suffix) for gru in self.grus for suffix in _DIRECTION_SUFFIXES]

    def message(self, side: int, receivers: Tensor, edges: Tensor, senders: Tensor) -> Tensor:
        initial = torch.stack([receivers, receivers])
        _, finals = self.grus[side](torch.stack([edges, senders]), initial)
        return torch.cat(finals.unbind(), 1)

    def forward(self, states: Tensor, edges: Tensor, triples: list[Tensor]) -> Tensor:
        """`triples` is, per side, [3, messages]: receiver, edge and sender."""
        sums = []
        for side, (receiver, edge, sender) in enumerate(triples):
            messages = self.message(
                side,
                states.index_select(0, receiver),
                edges.index_select(0, edge),
                states.index_select(0, sender),
            )
            zeros = messages.new_zeros(len(states), messages.shape[1])
            sums.append(zeros.index_add_(0, receiver, messages))
        return torch.cat(sums, 1)
