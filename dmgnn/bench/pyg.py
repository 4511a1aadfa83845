"""The baseline's messages on PyG's `MessagePassing`."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from dmgnn.kernels.neighbours import SIDES
from dmgnn.kernels.reference import GatheredGru


class _Side(MessagePassing):
    def __init__(self, gru: GatheredGru, side: int) -> None:
        super().__init__(aggr="sum")
        self.gru, self.side = gru, side

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: Tensor) -> Tensor:
        sums: Tensor = self.propagate(edge_index, x=x, edge_attr=edge_attr)
        return sums

    def message(self, x_i: Tensor, x_j: Tensor, edge_attr: Tensor) -> Tensor:
        return self.gru.message(self.side, x_i, edge_attr, x_j)


def message_passing(gru: GatheredGru) -> Callable[..., Tensor]:
    """A function with the arguments of `GatheredGru.forward`."""
    layers = [_Side(gru, side) for side in range(SIDES)]

    def sums(states: Tensor, edges: Tensor, triples: list[Tensor]) -> Tensor:
        sides = [
            layer(states, torch.stack([sender, receiver]), edges.index_select(0, edge))
            for layer, (receiver, edge, sender) in zip(layers, triples, strict=True)
        ]
        return torch.cat(sides, 1)

    return sums
