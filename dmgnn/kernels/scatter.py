"""The fused operation in tensor operations: runs on any device, and stores every message."""

from __future__ import annotations

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import linear

from dmgnn.kernels.neighbours import SIDES, Neighbours


@cache
def has_torch_scatter(device_type: str) -> bool:
    """It is built for CUDA only where a card was visible, and loads only with its own torch."""
    try:
        import torch_scatter  # noqa: F401
    except (ImportError, OSError):
        return False
    return device_type == "cpu" or torch.ops.torch_scatter.cuda_version() != -1


def gru_cell(input_gates: Tensor, hidden_gates: Tensor, state: Tensor) -> Tensor:
    """A GRU step from already projected rows, in `nn.GRU`'s gate order (reset, update, new)."""
    input_reset, input_update, input_new = input_gates.chunk(3, -1)
    hidden_reset, hidden_update, hidden_new = hidden_gates.chunk(3, -1)
    reset = torch.sigmoid(input_reset + hidden_reset)
    update = torch.sigmoid(input_update + hidden_update)
    new = torch.tanh(input_new + reset * hidden_new)
    return new + update * (state - new)


def message_sums(
    states: Tensor,
    node_gates: Tensor,
    edge_gates: Tensor,
    weight: Tensor,
    bias: Tensor,
    neighbours: Neighbours,
    use_torch_scatter: bool = True,
) -> Tensor:
    """See `dmgnn.kernels.message_passing.FusedOperation`."""
    use_torch_scatter = use_torch_scatter and has_torch_scatter(states.device.type)
    sums = []
    for side, nodes, edges in zip(
        range(SIDES), node_gates.unbind(1), edge_gates.unbind(1), strict=True
    ):
        slots = _Slots(neighbours, side, use_torch_scatter)
        receiver, sender = neighbours.receiver[side], neighbours.edge_lists[side][1]
        sender_forward, sender_reverse, own_forward, own_reverse = nodes.unbind(1)
        edge_forward, edge_reverse = edges.index_select(0, neighbours.edge[side]).unbind(1)
        state = states.index_select(0, receiver)

        after_edge = gru_cell(edge_forward, own_forward.index_select(0, receiver), state)
        forward = gru_cell(
            sender_forward.index_select(0, sender),
            slots.spread(linear(after_edge, weight[side, 0], bias[side, 0])),
            slots.spread(after_edge),
        )
        after_sender = gru_cell(
            sender_reverse.index_select(0, sender),
            slots.spread(own_reverse.index_select(0, receiver)),
            slots.spread(state),
        )
        reverse = gru_cell(
            slots.spread(edge_reverse),
            linear(after_sender, weight[side, 1], bias[side, 1]),
            after_sender,
        )
        per_slot = torch.stack([slots.total(forward), slots.total(reverse)], 1)
        zeros = per_slot.new_zeros(len(states), *per_slot.shape[1:])
        sums.append(zeros.index_add_(0, receiver, per_slot))
    return torch.stack(sums, 1)


class _Slots:
    """Moves rows between one side's slots and their messages."""

    def __init__(self, neighbours: Neighbours, side: int, use_torch_scatter: bool) -> None:
        self.ptr = neighbours.message_ptr[side]
        self.slot = neighbours.edge_lists[side][0]
        # With no messages, torch-scatter leaves the gradient of `gather_csr` uninitialised.
        self.use_torch_scatter = use_torch_scatter and len(self.slot) > 0

    def spread(self, rows: Tensor) -> Tensor:
        if not self.use_torch_scatter:
            return rows.index_select(0, self.slot)
        from torch_scatter import gather_csr

        # Without `out`, gather_csr asks the device for the length of its result.
        return gather_csr(rows, self.ptr, rows.new_empty(len(self.slot), rows.shape[1]))

    def total(self, rows: Tensor) -> Tensor:
        if not self.use_torch_scatter:
            return rows.new_zeros(len(self.ptr) - 1, rows.shape[1]).index_add_(0, self.slot, rows)
        from torch_scatter import segment_csr

        return segment_csr(rows, self.ptr)
