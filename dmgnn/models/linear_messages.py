"""The messages of a plain gated graph network, which the paper's ablations compare with."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dmgnn.kernels.neighbours import SIDES, Neighbours


class LinearMessages(nn.Module):
    """Sums of W [e_k, h_j], with a W per side. It is called as `BiGruMessages` is."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.width = SIDES * hidden
        self.from_edge = nn.Linear(hidden, self.width, bias=False)
        self.from_sender = nn.Linear(hidden, self.width, bias=False)

    def prepare(self, edges: Tensor) -> tuple[Tensor, ...]:
        projected: Tensor = self.from_edge(edges).float()
        return projected.chunk(SIDES, 1)

    def forward(self, states: Tensor, edges: tuple[Tensor, ...], neighbours: Neighbours) -> Tensor:
        """[nodes, 2H]: in-messages, then out-messages."""
        sums = []
        for side, sent in enumerate(self.from_sender(states).float().chunk(SIDES, 1)):
            slot, sender = neighbours.edge_lists[side]
            per_slot = edges[side].index_select(0, neighbours.edge[side])
            per_slot = per_slot * neighbours.count[side, :, None]
            per_slot = per_slot.index_add(0, slot, sent.contiguous().index_select(0, sender))
            sums.append(torch.zeros_like(states).index_add(0, neighbours.receiver[side], per_slot))
        return torch.cat(sums, 1)
