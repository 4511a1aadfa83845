"""The gated graph encoder. The object graph and the relation graph have one each."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dmgnn.kernels.message_passing import BiGruMessages
from dmgnn.kernels.neighbours import SIDES, Neighbours
from dmgnn.models.linear_messages import LinearMessages
from dmgnn.settings import ModelSettings

# A ReLU gate grows with the state that it multiplies, which overflows float32 in five steps.
_LARGEST_STATE = 10.0


class FirstStep(NamedTuple):
    """A smaller graph with the same messages in the first step."""

    nodes: Tensor
    neighbours: Neighbours
    rows: Tensor  # for each side of each node of the full graph, the side of a node here


class GatedUpdate(nn.Module):
    """A node's next state from its state h and its summed messages k."""

    def __init__(self, hidden: int, message_width: int, gates: str) -> None:
        super().__init__()
        self.relu_gates = gates == "relu"
        self.context = nn.Linear(hidden + message_width, hidden)  # W, b
        self.gates = nn.Linear(hidden, 2 * hidden, bias=False)  # U^z, U^r
        self.from_messages = nn.Linear(message_width, hidden, bias=False)  # U1
        self.from_state = nn.Linear(hidden, hidden, bias=False)  # U2

    def forward(self, states: Tensor, messages: Tensor) -> Tensor:
        gates = self.gates(self.context(torch.cat([states, messages], 1)))
        update, reset = (gates.relu() if self.relu_gates else gates.sigmoid()).chunk(2, 1)
        candidate = torch.tanh(self.from_messages(messages) + self.from_state(reset * states))
        updated: Tensor = states + update * (candidate - states)
        return updated.clamp(-_LARGEST_STATE, _LARGEST_STATE) if self.relu_gates else updated


class GraphEncoder(nn.Module):
    def __init__(self, settings: ModelSettings, kernel: str) -> None:
        super().__init__()
        hidden, self.steps = settings.hidden, settings.steps
        if self.steps:
            linear = settings.messages == "linear"
            self.messages = LinearMessages(hidden) if linear else BiGruMessages(hidden, kernel)
            self.update = GatedUpdate(hidden, self.messages.width, settings.gates)
        self.readout = nn.Sequential(
            nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )

    def forward(
        self, nodes: Tensor, edges: Tensor, neighbours: Neighbours, first: FirstStep | None = None
    ) -> Tensor:
        """[nodes, H] from the vectors of the nodes and of the edge labels, both H wide."""
        prepared = self.messages.prepare(edges) if self.steps else None
        states = nodes
        for step in range(self.steps):
            if step == 0 and first is not None:
                per_side = self.messages.width // SIDES
                sums = self.messages(first.nodes, prepared, first.neighbours).view(-1, per_side)
                messages = sums.index_select(0, first.rows).view(-1, self.messages.width)
            else:
                messages = self.messages(states, prepared, neighbours)
            states = self.update(states, messages)
        encoded: Tensor = self.readout(torch.cat([states, nodes], 1))
        return encoded
