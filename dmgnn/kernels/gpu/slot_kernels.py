"""The cells that need no product. A program takes a few slots and walks along their senders.

What a slot's messages share is loaded once and summed in registers, so the only atomic additions
per message are those to its sender's gradient. The grid is (slot tiles × column blocks, sides).
"""

from __future__ import annotations

from typing import NamedTuple

import triton
import triton.language as tl

from dmgnn.kernels.gpu.cells import (
    accumulate,
    accumulate_gates,
    add_gates,
    cell,
    cell_backward,
    load_gates,
    load_tile,
    store_gates,
)
from dmgnn.kernels.gpu.layout import (
    AS_STATE,
    FORWARD,
    GATE_PLANES,
    INPUT_NEW,
    REVERSE,
    edge_gates_at,
    first_row,
    kernel,
    node_gates_at,
    sums_at,
)


class Tile(NamedTuple):
    """A program's slots. Values per slot are [tile_rows, 1]."""

    side: tl.tensor
    columns: tl.tensor  # [1, tile_columns]
    unpadded: tl.tensor  # which of them
    exists: tl.tensor  # false past the last slot
    row: tl.tensor  # in `Work`
    receiver: tl.tensor
    edge: tl.tensor
    begin: tl.tensor  # the slot's messages
    end: tl.tensor
    senders: tl.tensor  # pointer to the side's list


@triton.jit
def _tile(
    structure: tl.tuple,
    slots: tl.tensor,
    hidden: tl.constexpr,
    width: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_columns: tl.constexpr,
) -> Tile:
    side = tl.program_id(1).to(tl.int64)
    blocks: tl.constexpr = width // tile_columns
    slot = (tl.program_id(0) // blocks).to(tl.int64) * tile_rows + tl.arange(0, tile_rows)[:, None]
    columns = tl.program_id(0) % blocks * tile_columns + tl.arange(0, tile_columns)[None, :]
    exists = slot < slots
    row = side * slots + slot
    bounds = structure.message_ptr + side * (slots + 1) + slot
    return Tile(
        side,
        columns,
        columns < hidden,
        exists,
        row,
        tl.load(structure.receiver + row, exists, other=0),
        tl.load(structure.edge + row, exists, other=0),
        tl.load(bounds, exists, other=0),
        tl.load(bounds + 1, exists, other=0),
        structure.in_senders if side == 0 else structure.out_senders,
    )


@triton.jit
def _within_chunk(tile: Tile, start: tl.tensor, capacity: tl.tensor) -> tl.tuple:
    """Each slot's first message in the chunk, and how many it has there (if positive)."""
    begin = tl.maximum(tile.begin, start)
    return begin, tl.minimum(tile.end - start, capacity) + start - begin


@triton.jit
def _sender_at(
    tile: Tile, message: tl.tensor, live: tl.tensor, direction: tl.constexpr, hidden: tl.constexpr
) -> tl.tensor:
    sender = tl.load(tile.senders + message, live, other=0)
    return node_gates_at(sender, tile.side, direction, hidden) + tile.columns


@triton.jit
def _own_at(tile: Tile, direction: tl.constexpr, hidden: tl.constexpr) -> tl.tensor:
    return node_gates_at(tile.receiver, tile.side, AS_STATE + direction, hidden) + tile.columns


@triton.jit
def _edge_at(tile: Tile, direction: tl.constexpr, hidden: tl.constexpr) -> tl.tensor:
    return edge_gates_at(tile.edge, tile.side, direction, hidden) + tile.columns


@kernel
def first_cells(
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
) -> None:
    """Fills `work.middle`: a slot reads its edge, and a message its sender."""
    tile = _tile(structure, slots, hidden, width, tile_rows, tile_columns)
    begin, count = _within_chunk(tile, start, capacity)
    mask = tile.exists & ((start == 0) | (count > 0)) & tile.unpadded
    state = load_tile(values.states + tile.receiver * hidden + tile.columns, mask)
    middle = work.middle + tile.columns
    if start == 0:
        edge = load_gates(values.edge_gates + _edge_at(tile, FORWARD, hidden), hidden, mask)
        own = load_gates(values.node_gates + _own_at(tile, FORWARD, hidden), hidden, mask)
        tl.store(middle + tile.row * width, cell(edge, own, state), tile.exists)

    own = load_gates(values.node_gates + _own_at(tile, REVERSE, hidden), hidden, mask)
    row = first_row(tile.side, REVERSE, slots, capacity) + begin - start
    for step in range(tl.max(count).to(tl.int32)):
        live = step < count
        sender_at = _sender_at(tile, begin + step, live, REVERSE, hidden)
        sender = load_gates(values.node_gates + sender_at, hidden, live & tile.unpadded)
        tl.store(middle + (row + step) * width, cell(sender, own, state), live)


@kernel
def first_cells_backward(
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
) -> None:
    """Takes `work.d_middle` back to nodes and edges, and sums the reverse edge gates' gradient."""
    tile = _tile(structure, slots, hidden, width, tile_rows, tile_columns)
    begin, count = _within_chunk(tile, start, capacity)
    mask = tile.exists & ((start == 0) | (count > 0)) & tile.unpadded
    state_at = tile.receiver * hidden + tile.columns
    state = load_tile(values.states + state_at, mask)
    zeros = tl.full((tile_rows, tile_columns), 0, tl.float32)
    d_state = zeros
    if start == 0:
        edge_at, own_at = _edge_at(tile, FORWARD, hidden), _own_at(tile, FORWARD, hidden)
        d_edge, d_own, d_state = cell_backward(
            load_gates(values.edge_gates + edge_at, hidden, mask),
            load_gates(values.node_gates + own_at, hidden, mask),
            state,
            load_tile(work.d_middle + tile.row * width + tile.columns, mask),
        )
        accumulate_gates(grads.edge_gates + edge_at, hidden, d_edge, mask)
        accumulate_gates(grads.node_gates + own_at, hidden, d_own, mask)

    own_at = _own_at(tile, REVERSE, hidden)
    own = load_gates(values.node_gates + own_at, hidden, mask)
    d_own, d_edge = (zeros, zeros, zeros), (zeros, zeros, zeros)
    row = first_row(tile.side, REVERSE, slots, capacity) + begin - start
    for step in range(tl.max(count).to(tl.int32)):
        live = step < count
        used = live & tile.unpadded
        sender_at = _sender_at(tile, begin + step, live, REVERSE, hidden)
        d_sender, d_hiddens, d_carried = cell_backward(
            load_gates(values.node_gates + sender_at, hidden, used),
            own,
            state,
            load_tile(work.d_middle + (row + step) * width + tile.columns, used),
        )
        d_gates = work.gates + (row + step) * (GATE_PLANES * width) + tile.columns
        d_inputs = (
            load_tile(d_gates, used),
            load_tile(d_gates + width, used),
            load_tile(d_gates + INPUT_NEW * width, used),
        )
        accumulate_gates(grads.node_gates + sender_at, hidden, d_sender, used)
        d_own, d_edge = add_gates(d_own, d_hiddens), add_gates(d_edge, d_inputs)
        d_state += d_carried
    accumulate_gates(grads.edge_gates + _edge_at(tile, REVERSE, hidden), hidden, d_edge, mask)
    accumulate_gates(grads.node_gates + own_at, hidden, d_own, mask)
    accumulate(grads.states + state_at, d_state, mask)


@kernel
def forward_second_cells(
    values: tl.tuple,
    grads: tl.tuple,
    structure: tl.tuple,
    work: tl.tuple,
    slots: tl.tensor,
    hidden: tl.constexpr,
    width: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_columns: tl.constexpr,
    backward: tl.constexpr,
) -> None:
    """Ends the forward direction at each sender. Backward, it leaves the slots' gradients."""
    tile = _tile(structure, slots, hidden, width, tile_rows, tile_columns)
    count = tile.end - tile.begin
    mask = tile.exists & tile.unpadded
    middle_at = tile.row * width + tile.columns
    gates = work.gates + tile.row * (GATE_PLANES * width) + tile.columns
    middle, hiddens = load_tile(work.middle + middle_at, mask), load_gates(gates, width, mask)
    sum_at = sums_at(tile.receiver, tile.side, FORWARD, hidden) + tile.columns
    total = tl.full((tile_rows, tile_columns), 0, tl.float32)  # of messages, or of `d_middle`
    if backward:
        d_sum = load_tile(grads.sums + sum_at, mask)
        d_gates = (total, total, total)
    for step in range(tl.max(count).to(tl.int32)):
        live = step < count
        used = live & tile.unpadded
        sender_at = _sender_at(tile, tile.begin + step, live, FORWARD, hidden)
        sender = load_gates(values.node_gates + sender_at, hidden, used)
        if backward:
            d_message = tl.where(live, d_sum, 0.0)
            d_sender, d_hiddens, d_middle = cell_backward(sender, hiddens, middle, d_message)
            accumulate_gates(grads.node_gates + sender_at, hidden, d_sender, used)
            d_gates = add_gates(d_gates, d_hiddens)
            total += d_middle
        else:
            total += tl.where(live, cell(sender, hiddens, middle), 0.0)
    if backward:
        tl.debug_barrier()  # every thread has read the gates that their gradients replace
        store_gates(gates, width, d_gates, tile.exists)
        tl.store(work.d_middle + middle_at, total, tile.exists)
    else:
        accumulate(values.sums + sum_at, total, mask)
