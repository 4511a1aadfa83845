"""The baseline: the same model with `nn.GRU` on gathered rows, in each form a user might pick.

All else (batching, attention, the optimiser) is ours, so the baseline is slow in nothing but
its messages and in encoding a graph for every question.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dmgnn.kernels.message_passing import BiGruMessages
from dmgnn.kernels.neighbours import Neighbours
from dmgnn.kernels.reference import GatheredGru
from dmgnn.models.encoder import FirstStep, GraphEncoder
from dmgnn.models.paper import DmGnn


class Form(NamedTuple):
    library: str
    compiled: bool

    def __str__(self) -> str:
        return f"{self.library}, {'compiled' if self.compiled else 'eager'}"


def forms(eager_only: bool) -> list[Form]:
    libraries = ["torch", "PyG"] if find_spec("torch_geometric") else ["torch"]
    modes = [False] if eager_only else [False, True]
    return [Form(library, compiled) for compiled in modes for library in libraries]


class PlainMessages(nn.Module):
    """Takes the place of `BiGruMessages`, with a copy of its parameters."""

    def __init__(self, messages: BiGruMessages, form: Form) -> None:
        super().__init__()
        self.width = messages.width
        self.gru = GatheredGru(messages).to(messages.weight_ih.device)
        self.sums: Callable[..., Tensor] = self.gru.forward
        if form.library == "PyG":
            from dmgnn.bench.pyg import message_passing

            self.sums = message_passing(self.gru)
        if form.compiled:
            config: Any = torch._dynamo.config
            config.allow_rnn = True  # otherwise the GRU is left out of the compiled graph
            self.sums = torch.compile(self.sums, dynamic=True)
        self._listed: tuple[Neighbours, list[Tensor]] | None = None

    def prepare(self, edges: Tensor) -> Tensor:
        return edges

    def forward(self, states: Tensor, edges: Tensor, neighbours: Neighbours) -> Tensor:
        if self._listed is None or self._listed[0] is not neighbours:  # once a batch
            triples = [
                torch.stack([neighbours.receiver[side, slot], neighbours.edge[side, slot], sender])
                for side, (slot, sender) in enumerate(neighbours.edge_lists)
            ]
            self._listed = neighbours, triples
        return self.sums(states, edges, self._listed[1]).float()


class _PlainEncoder(GraphEncoder):
    def forward(
        self, nodes: Tensor, edges: Tensor, neighbours: Neighbours, first: FirstStep | None = None
    ) -> Tensor:
        return super().forward(nodes, edges, neighbours)


def plain_network(network: DmGnn, form: Form) -> DmGnn:
    plain = deepcopy(network)
    for encoder in (plain.object_encoder, plain.relation_encoder):
        assert isinstance(encoder.messages, BiGruMessages)
        encoder.__class__ = _PlainEncoder
        encoder.add_module("messages", PlainMessages(encoder.messages, form))
    plain.question.lstm.flatten_parameters()  # copying scatters cuDNN's one buffer
    return plain
