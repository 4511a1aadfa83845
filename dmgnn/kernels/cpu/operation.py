"""The `numba` kernel as a differentiable torch operation, shared out among torch's threads."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dmgnn.kernels.cpu.messages import Operands, Structure, run_share
from dmgnn.kernels.cpu.simd import ROWS
from dmgnn.kernels.cpu.tables import Index, Table
from dmgnn.kernels.neighbours import SIDES, Neighbours

_SLOT_COST = 3  # in messages


def _compile(source_hash: str) -> Any:
    # Numba's cache notices edits to this file alone, but it also keys on a closure's values.
    @numba.njit(parallel=True, cache=True)
    def run_shares(
        states: Table,
        node_gates: Table,
        edge_gates: Table,
        weight: Table,
        bias: Table,
        sums: Table,
        d_states: Table,
        d_node_gates: Table,
        d_edge_gates: Table,
        d_weight: Table,
        d_bias: Table,
        receiver: Index,
        edge: Index,
        first: Index,
        count: Index,
        senders: Index,
        skips_receiver: bool,
        node_ptr: Index,
        slot_ptr: Index,
        part_ptr: Index,
        backward: bool,
    ) -> str:
        # A parallel loop cannot capture named tuples, so they are put together inside it.
        for share in numba.prange(SIDES * (len(part_ptr) - 1)):
            part, side = divmod(np.intp(share), SIDES)
            run_share(
                Operands(states, node_gates, edge_gates, weight, bias, sums),
                Operands(
                    d_states, d_node_gates, d_edge_gates[part], d_weight[part], d_bias[part], sums
                ),
                Structure(
                    receiver, edge, first, count, senders, skips_receiver, node_ptr, slot_ptr
                ),
                side,
                part_ptr[part],
                part_ptr[part + 1],
                backward,
            )
        return source_hash

    return run_shares


_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_run_shares = _compile(hashlib.sha256(_SOURCES).hexdigest())


def _partition(neighbours: Neighbours) -> Index:
    """Runs of whole graphs with about equal work. A thread takes one side of a run."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # starting Numba's pool resets their shared OpenMP count
        torch.set_num_threads(threads)
    graphs = len(neighbours.slot_ptr) - 1
    parts = min(graphs, threads if threads % SIDES else threads // SIDES)
    if parts <= 1:
        return np.array([0, graphs])
    slot_ptr = neighbours.slot_ptr
    work = (neighbours.message_ptr[:, slot_ptr].sum(0) + SIDES * _SLOT_COST * slot_ptr).numpy()
    cuts = np.searchsorted(work, np.arange(1, parts) * work[-1] / parts)
    return np.concatenate([[0], cuts, [graphs]])


def _run(
    operands: list[Tensor],
    grads: list[Tensor],
    neighbours: Neighbours,
    part_ptr: Index,
    backward: bool,
) -> None:
    slots = (neighbours.receiver, neighbours.edge, neighbours.first, neighbours.count)
    _run_shares(
        *(tensor.detach().numpy() for tensor in (*operands, *grads, *slots, neighbours.senders)),
        neighbours.skips_receiver,
        neighbours.node_ptr.numpy(),
        neighbours.slot_ptr.numpy(),
        part_ptr,
        backward,
    )


class _MessageSums(torch.autograd.Function):
    """Takes the matrices that `Operands` describes."""

    @staticmethod
    def forward(ctx: Any, neighbours: Neighbours, *operands: Tensor) -> Tensor:
        ctx.save_for_backward(*operands)
        ctx.neighbours = neighbours
        nodes, hidden = operands[0].shape
        sums = torch.empty(nodes, 4 * hidden)
        part_ptr = _partition(neighbours)
        no_grads = [torch.empty(0, 0)] * 2 + [torch.empty(len(part_ptr), 0, 0)] * 3
        _run([*operands, sums], no_grads, neighbours, part_ptr, backward=False)
        return sums

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor | None, ...]:
        states, node_gates, edge_gates, weight, bias = ctx.saved_tensors
        part_ptr = _partition(ctx.neighbours)
        parts = len(part_ptr) - 1
        nodes, hidden = states.shape
        # Runs share the edges and weights, so each has its own copy of those gradients.
        grads = [
            torch.empty(nodes, SIDES * hidden),
            torch.empty_like(node_gates),
            torch.empty(parts, *edge_gates.shape),
            torch.empty(parts, *weight.shape),
            torch.empty(parts, ROWS, bias.shape[1]),
        ]
        _run([*ctx.saved_tensors, d_sums.contiguous()], grads, ctx.neighbours, part_ptr, True)
        d_states, d_node_gates, d_edge_gates, d_weight, d_bias = grads
        return (
            None,
            d_states[:, :hidden] + d_states[:, hidden:],
            d_node_gates,
            d_edge_gates.sum(0),
            d_weight.sum(0),
            d_bias.sum((0, 1))[None],
        )


def message_sums(
    states: Tensor,
    node_gates: Tensor,
    edge_gates: Tensor,
    weight: Tensor,
    bias: Tensor,
    neighbours: Neighbours,
) -> Tensor:
    """See `dmgnn.kernels.message_passing.FusedOperation`."""
    matrices = (
        states,
        node_gates.flatten(1),
        edge_gates.flatten(1),
        weight.flatten(0, 2).T,
        bias.reshape(1, -1),
    )
    sums: Tensor = _MessageSums.apply(neighbours, *(m.float().contiguous() for m in matrices))
    return sums.unflatten(1, (SIDES, 2, -1))
