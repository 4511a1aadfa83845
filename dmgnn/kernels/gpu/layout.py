"""What the kernels take, and where a row lies in it. Every row index is int64.

Messages are worked through in chunks: those numbered `start` to `start + capacity` on each side.
The forward direction has rows per slot, not per message, and is done whole with the first chunk.
"""

from __future__ import annotations

from typing import NamedTuple

import triton
import triton.language as tl
from torch import Tensor

FORWARD = tl.constexpr(0)
REVERSE = tl.constexpr(1)
AS_STATE = tl.constexpr(2)  # added to a direction: the node's gates as a state, not as an input
GATE_PLANES = tl.constexpr(4)
INPUT_NEW = tl.constexpr(3)  # the last of those planes

# These change from batch to batch, and Triton would compile anew for 1 and for multiples of 16.
kernel = triton.jit(do_not_specialize=("slots", "start", "capacity"))


class Operands(NamedTuple):
    """The arguments of `FusedOperation` and its result, contiguous; or their gradients."""

    states: Tensor
    node_gates: Tensor
    edge_gates: Tensor
    weight: Tensor  # as a value, padded with zeros to [side, direction, 3, width, width]
    bias: Tensor
    sums: Tensor


class Structure(NamedTuple):
    """From `Neighbours`."""

    receiver: Tensor
    edge: Tensor
    message_ptr: Tensor
    in_slots: Tensor  # its edge lists
    in_senders: Tensor
    out_slots: Tensor
    out_senders: Tensor


class Work(NamedTuple):
    """Scratch for one chunk, in the products' type, with columns padded with zeros to `width`.

    Its rows are the slots of each side (forward), then `capacity` messages of each (reverse).
    """

    middle: Tensor  # [rows, width]: the state between a direction's two cells
    # [rows, GATE_PLANES, width]. For slots: the middle's three gates, then their gradients.
    # For messages: those gradients, and the one in which the edge's gates differ from them.
    gates: Tensor
    d_middle: Tensor  # [rows, width]


@triton.jit
def first_row(
    side: tl.tensor, direction: tl.tensor, slots: tl.tensor, capacity: tl.tensor
) -> tl.tensor:
    """Where the rows of this side and direction begin in `Work`."""
    wide_side = side.to(tl.int64)
    return wide_side * slots + direction * ((2 - wide_side) * slots + wide_side * capacity)


@triton.jit
def node_gates_at(
    node: tl.tensor, side: tl.tensor, role: tl.constexpr, hidden: tl.constexpr
) -> tl.tensor:
    return ((node * 2 + side) * 4 + role) * (3 * hidden)


@triton.jit
def edge_gates_at(
    edge: tl.tensor, side: tl.tensor, direction: tl.constexpr, hidden: tl.constexpr
) -> tl.tensor:
    return ((edge * 2 + side) * 2 + direction) * (3 * hidden)


@triton.jit
def sums_at(
    node: tl.tensor, side: tl.tensor, direction: tl.constexpr, hidden: tl.constexpr
) -> tl.tensor:
    return ((node * 2 + side) * 2 + direction) * hidden
