"""The products with the state's weights, on tensor cores, over the rows of `Work`.

The grid is (row tiles × blocks, sides × directions), so programs that share rows run together.
"""

from __future__ import annotations

import triton
import triton.language as tl

from dmgnn.kernels.gpu.cells import (
    accumulate,
    add_gates,
    cell,
    cell_backward,
    load_gates,
    load_tile,
    store_gates,
)
from dmgnn.kernels.gpu.layout import (
    FORWARD,
    GATE_PLANES,
    INPUT_NEW,
    REVERSE,
    edge_gates_at,
    first_row,
    kernel,
    sums_at,
)


@triton.jit
def _multiply_add(left: tl.tensor, right: tl.tensor, total: tl.tensor) -> tl.tensor:
    # One TF32 product keeps 11 bits; three come close to float32. bfloat16 ignores the setting.
    return tl.dot(left, right, total, input_precision="tf32x3")


@triton.jit
def _share(
    structure: tl.tuple,
    slots: tl.tensor,
    start: tl.tensor,
    capacity: tl.tensor,
    tile_rows: tl.constexpr,
    blocks: tl.constexpr,
) -> tl.tuple:
    """The program's block and first row, that row's place in `Work`, and the rows from there on."""
    side, direction = tl.program_id(1) // 2, tl.program_id(1) % 2
    messages = tl.load(structure.message_ptr + side.to(tl.int64) * (slots + 1) + slots)
    rows = tl.where(
        direction == FORWARD, tl.where(start == 0, slots, 0), tl.minimum(messages - start, capacity)
    )
    offset = (tl.program_id(0) // blocks).to(tl.int64) * tile_rows
    row = first_row(side, direction, slots, capacity) + offset
    left = tl.minimum(rows - offset, tile_rows).to(tl.int32)
    return tl.program_id(0) % blocks, offset, row, left


@kernel
def project_middle(
    values: tl.tuple,
    grads: tl.tuple,
    structure: tl.tuple,
    work: tl.tuple,
    slots: tl.tensor,
    start: tl.tensor,
    capacity: tl.tensor,
    hidden: tl.constexpr,
    width: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_columns: tl.constexpr,
    tile_depth: tl.constexpr,
    backward: tl.constexpr,
) -> None:
    """Stores the gates of slots. Those of messages stay in registers, for their second cell."""
    block, offset, row, rows = _share(
        structure, slots, start, capacity, tile_rows, width // tile_columns
    )
    if rows <= 0:
        return
    gru = tl.program_id(1)
    lanes = tl.arange(0, tile_rows)[:, None]
    live = lanes < rows
    columns = block * tile_columns + tl.arange(0, tile_columns)[None, :]
    depth = tl.arange(0, tile_depth)
    middle = work.middle + row * width + lanes * width
    weight = values.weight + (gru * 3 * width + columns) * width + depth[:, None]
    reset = tl.full((tile_rows, tile_columns), 0, tl.float32)
    update, new = reset, reset
    for at in range(0, width, tile_depth):
        part = tl.load(middle + at + depth[None, :], live, other=0.0)
        reset = _multiply_add(part, tl.load(weight + at), reset)
        update = _multiply_add(part, tl.load(weight + width * width + at), update)
        new = _multiply_add(part, tl.load(weight + 2 * width * width + at), new)
    bias = load_gates(values.bias + gru * 3 * hidden + columns, hidden, columns < hidden)
    hiddens = add_gates((reset, update, new), bias)

    gates = work.gates + row * (GATE_PLANES * width) + (lanes * (GATE_PLANES * width) + columns)
    if gru % 2 == FORWARD:
        store_gates(gates, width, hiddens, live)
    else:
        side = (gru // 2).to(tl.int64)
        slot_list = structure.in_slots if side == 0 else structure.out_slots
        slot = side * slots + tl.load(slot_list + start + offset + lanes, live, other=0)
        edge_at = edge_gates_at(tl.load(structure.edge + slot), side, REVERSE, hidden) + columns
        sum_at = sums_at(tl.load(structure.receiver + slot), side, REVERSE, hidden) + columns
        mask = live & (columns < hidden)
        edge = load_gates(values.edge_gates + edge_at, hidden, mask)
        state = load_tile(middle + columns, live)
        if backward:
            d_message = load_tile(grads.sums + sum_at, mask)
            d_edge, d_hiddens, d_middle = cell_backward(edge, hiddens, state, d_message)
            store_gates(gates, width, d_hiddens, live)
            tl.store(gates + INPUT_NEW * width, d_edge[2], live)
            tl.store(work.d_middle + row * width + (lanes * width + columns), d_middle, live)
        else:
            accumulate(values.sums + sum_at, cell(edge, hiddens, state), mask)


@kernel
def middle_gradient(
    values: tl.tuple,
    structure: tl.tuple,
    work: tl.tuple,
    slots: tl.tensor,
    start: tl.tensor,
    capacity: tl.tensor,
    hidden: tl.constexpr,
    width: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_columns: tl.constexpr,
    tile_depth: tl.constexpr,
) -> None:
    """Adds to `work.d_middle` what comes back through the gates."""
    block, _, row, rows = _share(
        structure, slots, start, capacity, tile_rows, width // tile_columns
    )
    if rows <= 0:
        return
    lanes = tl.arange(0, tile_rows)[:, None]
    live = lanes < rows
    columns = block * tile_columns + tl.arange(0, tile_columns)[None, :]
    depth = tl.arange(0, tile_depth)
    d_gates = work.gates + (row + lanes) * (GATE_PLANES * width) + depth[None, :]
    weight = values.weight + (tl.program_id(1) * 3 * width + depth[:, None]) * width + columns
    d_middle = work.d_middle + (row + lanes) * width + columns
    total = load_tile(d_middle, live)
    for at in range(0, 3 * width, tile_depth):
        part = tl.load(d_gates + at, live, other=0.0)
        total = _multiply_add(part, tl.load(weight + at * width), total)
    tl.store(d_middle, total, live)


@kernel
def weight_gradient(
    grads: tl.tuple,
    structure: tl.tuple,
    work: tl.tuple,
    slots: tl.tensor,
    start: tl.tensor,
    capacity: tl.tensor,
    hidden: tl.constexpr,
    width: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_columns: tl.constexpr,
    tile_depth: tl.constexpr,
) -> None:
    """Sums a square of one gate's weight gradient over many rows, then adds it atomically."""
    across: tl.constexpr = width // tile_columns
    block, _, row, rows = _share(structure, slots, start, capacity, tile_rows, 3 * across * across)
    if rows <= 0:
        return
    gate = block // (across * across)
    outputs = block // across % across * tile_columns + tl.arange(0, tile_columns)
    inputs = block % across * tile_columns + tl.arange(0, tile_columns)[None, :]
    depth = tl.arange(0, tile_depth)[:, None]
    d_gates = work.gates + ((row + depth) * GATE_PLANES + gate) * width + outputs[None, :]
    middle = work.middle + (row + depth) * width + inputs
    d_weight = tl.full((tile_columns, tile_columns), 0, tl.float32)
    d_bias = tl.full((tile_depth, tile_columns), 0, tl.float32)
    for at in range(0, rows, tile_depth):
        live = at + depth < rows
        part = tl.load(d_gates + at * (GATE_PLANES * width), live, other=0.0)
        states = tl.load(middle + at * width, live, other=0.0)
        d_weight = _multiply_add(tl.trans(part), states, d_weight)
        d_bias += part.to(tl.float32)

    output_at = (tl.program_id(1) * 3 + gate) * hidden + outputs
    unpadded = outputs < hidden
    mask = unpadded[:, None] & (inputs < hidden)
    accumulate(grads.weight + output_at[:, None] * hidden + inputs, d_weight, mask)
    accumulate(grads.bias + output_at, tl.sum(d_bias, 0), unpadded & (block % across == 0))
