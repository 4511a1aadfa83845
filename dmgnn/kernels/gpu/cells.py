"""A GRU step on tiles of already projected rows, and its derivative, all in float32.

Gates travel as tuples of three tiles in `nn.GRU`'s order: reset, update, new.
"""

from __future__ import annotations

import triton
import triton.language as tl


@triton.jit
def load_tile(pointers: tl.tensor, mask: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask, other=0.0).to(tl.float32)


@triton.jit
def load_gates(pointers: tl.tensor, stride: tl.constexpr, mask: tl.tensor) -> tl.tuple:
    return (
        load_tile(pointers, mask),
        load_tile(pointers + stride, mask),
        load_tile(pointers + 2 * stride, mask),
    )


@triton.jit
def store_gates(
    pointers: tl.tensor, stride: tl.constexpr, gates: tl.tuple, mask: tl.tensor
) -> None:
    for gate in tl.static_range(3):
        tl.store(pointers + gate * stride, gates[gate], mask)


@triton.jit
def accumulate(pointers: tl.tensor, values: tl.tensor, mask: tl.tensor) -> None:
    # Relaxed, because no program reads a sum in the launch that adds to it.
    tl.atomic_add(pointers, values, mask, sem="relaxed")


@triton.jit
def accumulate_gates(
    pointers: tl.tensor, stride: tl.constexpr, gates: tl.tuple, mask: tl.tensor
) -> None:
    for gate in tl.static_range(3):
        accumulate(pointers + gate * stride, gates[gate], mask)


@triton.jit
def add_gates(left: tl.tuple, right: tl.tuple) -> tl.tuple:
    return left[0] + right[0], left[1] + right[1], left[2] + right[2]


@triton.jit
def _activate(inputs: tl.tuple, hiddens: tl.tuple) -> tl.tuple:
    reset = 1 / (1 + tl.exp(-inputs[0] - hiddens[0]))
    update = 1 / (1 + tl.exp(-inputs[1] - hiddens[1]))
    new = 2 / (1 + tl.exp(-2 * (inputs[2] + reset * hiddens[2]))) - 1  # tanh
    return reset, update, new


@triton.jit
def cell(inputs: tl.tuple, hiddens: tl.tuple, state: tl.tensor) -> tl.tensor:
    """Zero where all its arguments are, which keeps padded columns zero."""
    _, update, new = _activate(inputs, hiddens)
    return new + update * (state - new)


@triton.jit
def cell_backward(
    inputs: tl.tuple, hiddens: tl.tuple, state: tl.tensor, d_result: tl.tensor
) -> tl.tuple:
    """The gradients of `cell`'s three arguments."""
    reset, update, new = _activate(inputs, hiddens)
    d_new = d_result * (1 - update) * (1 - new * new)
    d_update = d_result * (state - new) * update * (1 - update)
    d_hidden_new = d_new * reset
    d_reset = d_hidden_new * hiddens[2] * (1 - reset)
    return (d_reset, d_update, d_new), (d_reset, d_update, d_hidden_new), d_result * update
