"""Sums of BiGRU messages, factorised so that one matrix product in eight is left per message.

A message from node j to node i over edge k is both final states of a BiGRU that reads
[e_k, h_j] from the initial state h_i. Every product with e_k, h_j or h_i belongs to a label or a
node, and is done here, once. A kernel does the rest in one fused operation.
"""

from __future__ import annotations

from importlib import import_module
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from dmgnn.errors import DmgnnError
from dmgnn.kernels.neighbours import SIDES, Neighbours

DIRECTIONS = 2  # 0: forward, reading the edge first; 1: reverse, reading the sender first


class FusedOperation(Protocol):
    def __call__(
        self,
        states: Tensor,  # [nodes, H]
        node_gates: Tensor,  # [nodes, side, 4, 3H]: both directions as input, then as state
        edge_gates: Tensor,  # [edges, side, direction, 3H]: as input
        weight: Tensor,  # [side, direction, 3H, H]: the projection of a state
        bias: Tensor,  # [side, direction, 3H]
        neighbours: Neighbours,
    ) -> Tensor:
        """[nodes, side, direction, H]: the sum of the messages that each node receives."""


class Kernel(NamedTuple):
    module: str  # imported on first use, since Numba and Triton are slow to load
    devices: tuple[str, ...] | None  # None: any


KERNELS = {
    "scatter": Kernel("dmgnn.kernels.scatter", None),
    "numba": Kernel("dmgnn.kernels.cpu.operation", ("cpu",)),
    "triton": Kernel("dmgnn.kernels.gpu.operation", ("cuda",)),
}


def choose_kernel(name: str, device: torch.device) -> str:
    """The kernel that `name`, which may be `auto`, stands for on `device`."""
    if name == "auto":
        # Triton becomes CUDA's default once tests/gpu has passed on a real card.
        return "numba" if device.type == "cpu" else "scatter"
    devices = KERNELS[name].devices
    if devices is not None and device.type not in devices:
        raise DmgnnError(f"the {name} kernel does not run on {device.type}; set kernel to auto")
    return name


def fused_operation(name: str, device: torch.device) -> FusedOperation:
    operation: FusedOperation = import_module(
        KERNELS[choose_kernel(name, device)].module
    ).message_sums
    return operation


class Projections(NamedTuple):
    """What stays the same through the steps of one pass over a batch."""

    node_weight: Tensor  # [H + 1, side * 4 * 3H]: the last row is the bias
    edge_gates: Tensor


class BiGruMessages(nn.Module):
    """One BiGRU per side, with the parameters of `nn.GRU` stacked as [side, direction, ...]."""

    def __init__(self, hidden: int, kernel: str | FusedOperation = "auto") -> None:
        super().__init__()
        self.hidden = hidden
        self.kernel = kernel
        self.width = SIDES * DIRECTIONS * hidden
        self.weight_ih = self._parameter(hidden)
        self.weight_hh = self._parameter(hidden)
        self.bias_ih = self._parameter()
        self.bias_hh = self._parameter()

    def _parameter(self, *columns: int) -> nn.Parameter:
        bound = self.hidden**-0.5
        values = torch.empty(SIDES, DIRECTIONS, 3 * self.hidden, *columns)
        return nn.Parameter(values.uniform_(-bound, bound))

    def prepare(self, edges: Tensor) -> Projections:
        """`edges` is [edge labels, H]."""
        edge_gates = linear(edges, self.weight_ih.flatten(0, 2), self.bias_ih.flatten())
        weight = torch.cat([self.weight_ih, self.weight_hh], 1).flatten(0, 2)
        bias = torch.cat([self.bias_ih, self.bias_hh], 1).view(1, -1)
        return Projections(
            torch.cat([weight.T, bias]), edge_gates.unflatten(1, (SIDES, DIRECTIONS, -1))
        )

    def forward(self, states: Tensor, prepared: Projections, neighbours: Neighbours) -> Tensor:
        """[nodes, 4H]: in-messages then out-messages, each forward then reverse."""
        kernel = self.kernel
        operation = fused_operation(kernel, states.device) if isinstance(kernel, str) else kernel
        # A column of ones saves a pass over the wide result to add the bias, and one to sum it.
        node_gates = pad(states, (0, 1), value=1.0) @ prepared.node_weight
        return operation(
            states,
            node_gates.unflatten(1, (SIDES, 2 * DIRECTIONS, -1)),
            prepared.edge_gates,
            self.weight_hh,
            self.bias_hh,
            neighbours,
        ).flatten(1)
