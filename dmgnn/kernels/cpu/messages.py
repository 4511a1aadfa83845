"""One thread's share of the fused operation: one side of a run of whole graphs.

Each direction of a message is cell → product → cell. The forward direction's first cell and
product are done once per slot, the reverse direction's per message, a tile at a time. The backward
pass recomputes each tile, so nothing is stored per message.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from dmgnn.kernels.cpu.cells import (
    Cell,
    Picks,
    add_rows,
    exponentiate,
    run_cells,
    run_cells_backward,
)
from dmgnn.kernels.cpu.simd import LANES, PANEL_ROWS, ROWS
from dmgnn.kernels.cpu.tables import (
    Index,
    Table,
    clear,
    leaf,
    multiply_add,
    new_tables,
    pad_in,
    pad_out,
    repeat_row,
    round_up,
)

TILE = 48  # messages
FORWARD, REVERSE = 0, 1


class Operands(NamedTuple):
    """The operation's tensors as matrices, or their gradients."""

    states: Table  # [nodes, H]; as a gradient [nodes, side * H]
    node_gates: Table  # [nodes, side * 4 * 3H]
    edge_gates: Table  # [edges, side * direction * 3H]
    weight: Table  # [H, side * direction * 3H]
    bias: Table  # [1, side * direction * 3H]; as a gradient, ROWS partial sums
    sums: Table  # [nodes, side * direction * H]


class Structure(NamedTuple):
    """The fields of `Neighbours`."""

    receiver: Index
    edge: Index
    first: Index
    messages: Index
    senders: Index
    skips_receiver: bool
    node_ptr: Index
    slot_ptr: Index


class Scratch(NamedTuple):
    """Padded tables for the graph in hand, or their gradients. Axis 0 is the direction.

    Node and edge tables end in spare rows with no gradient, which fill up a last block.
    """

    state: Table  # [1, nodes, H]
    node_gates: Table  # [4, nodes, 3H]
    edge_gates: Table  # [2, edges, 3H]
    middle: Table  # [2, slots or TILE, H]: the state between a direction's two cells
    middle_gates: Table  # [2, slots or TILE, 3H]
    sums: Table  # [2, nodes, H]
    weight: Table  # [2, H, 3H]
    bias: Table  # [2, ROWS, 3H]


class Work(NamedTuple):
    values: Scratch
    grads: Scratch
    transposed_weight: Table  # [2, 3H, H]
    slot_picks: Index  # rows: edge, receiver, 0 1 2 ...
    tile_picks: Index  # rows: sender, receiver, slot, edge
    hidden: int
    width: int  # `hidden`, padded
    backward: bool


@njit
def _new_scratch(nodes: int, edges: int, rows: int, width: int) -> Scratch:
    return Scratch(
        new_tables(1, nodes + ROWS, width),
        new_tables(4, nodes + ROWS, 3 * width),
        new_tables(2, edges + ROWS, 3 * width),
        new_tables(2, rows, width),
        new_tables(2, rows, 3 * width),
        new_tables(2, nodes + ROWS, width),
        new_tables(2, width, 3 * width),
        new_tables(2, ROWS, 3 * width),
    )


@leaf
def _first_cell(tables: Scratch, direction: int) -> Cell:
    inputs = tables.edge_gates[FORWARD] if direction == FORWARD else tables.node_gates[REVERSE]
    return Cell(inputs, tables.node_gates[2 + direction], tables.state[0], tables.middle[direction])


@leaf
def _second_cell(tables: Scratch, direction: int) -> Cell:
    inputs = tables.node_gates[FORWARD] if direction == FORWARD else tables.edge_gates[REVERSE]
    middle_gates, middle = tables.middle_gates[direction], tables.middle[direction]
    return Cell(inputs, middle_gates, middle, tables.sums[direction])


@leaf
def _first_step(work: Work, direction: int, picks: Picks, count: int) -> None:
    values, width = work.values, work.width
    middle, gates = values.middle[direction], values.middle_gates[direction]
    clear(middle, count)
    run_cells(_first_cell(values, direction), picks, count, width)
    repeat_row(gates, values.bias[direction], count, 3 * width)
    multiply_add(gates, middle, values.weight[direction], count, 0, work.hidden, 3 * width)
    exponentiate(gates, count, width)
    if work.backward:
        clear(work.grads.middle[direction], count)
        clear(work.grads.middle_gates[direction], count)


@leaf
def _first_step_backward(work: Work, direction: int, picks: Picks, count: int) -> None:
    values, grads, width = work.values, work.grads, work.width
    d_gates, weight = grads.middle_gates[direction], work.transposed_weight[direction]
    middle = values.middle[direction]
    for first in range(0, 3 * width, width):  # gate by gate: no padding, and panels fit in cache
        multiply_add(grads.middle[direction], d_gates, weight, count, first, work.hidden, width)
    multiply_add(grads.weight[direction], middle.T, d_gates, work.hidden, 0, count, 3 * width)
    add_rows(grads.bias[direction], d_gates, count, 3 * width)
    cell, d_cell = _first_cell(values, direction), _first_cell(grads, direction)
    run_cells_backward(cell, d_cell, picks, count, width)


@leaf
def _second_step(work: Work, direction: int, picks: Picks, count: int) -> None:
    cell = _second_cell(work.values, direction)
    if work.backward:
        run_cells_backward(cell, _second_cell(work.grads, direction), picks, count, work.width)
    else:
        run_cells(cell, picks, count, work.width)


@leaf
def _fill_last_block(picks: Index, count: int, spare_node: int) -> int:
    """Round `count` up to whole blocks, with evaluations that go to the spare receiver."""
    padded = round_up(count, PANEL_ROWS)
    for at in range(count, padded):
        picks[0, at] = 0
        picks[1, at] = spare_node
    return padded


@leaf
def _run_tile(work: Work, messages: int) -> None:
    tile, in_order = work.tile_picks, work.slot_picks[2]
    count = _fill_last_block(tile, messages, work.values.state.shape[1] - 1)
    sender, receiver, slot, edge = tile[0], tile[1], tile[2], tile[3]
    forward, reverse = np.intp(FORWARD), np.intp(REVERSE)  # not literals: compile callees once
    _second_step(work, forward, Picks(sender, slot, receiver), count)
    _first_step(work, reverse, Picks(sender, receiver, in_order), count)
    _second_step(work, reverse, Picks(edge, in_order, receiver), count)
    if work.backward:
        _first_step_backward(work, reverse, Picks(sender, receiver, in_order), count)


@leaf
def _run_graph(work: Work, structure: Structure, side: int, graph: int) -> None:
    first_node, first_slot = structure.node_ptr[graph], structure.slot_ptr[graph]
    slots = structure.slot_ptr[graph + 1] - first_slot
    picks = Picks(work.slot_picks[0], work.slot_picks[1], work.slot_picks[2])
    for slot in range(slots):
        picks.input[slot] = structure.edge[side, first_slot + slot]
        picks.state[slot] = structure.receiver[side, first_slot + slot] - first_node
    count = _fill_last_block(work.slot_picks, slots, work.values.state.shape[1] - 1)
    _first_step(work, np.intp(FORWARD), picks, count)

    tile, filled = work.tile_picks, np.intp(0)
    for slot in range(slots):
        receiver, first = picks.state[slot], structure.first[side, first_slot + slot]
        for position in range(first, first + structure.messages[side, first_slot + slot]):
            sender = structure.senders[position] - first_node
            if structure.skips_receiver and sender >= receiver:
                sender = structure.senders[position + 1] - first_node
            tile[0, filled], tile[1, filled] = sender, receiver
            tile[2, filled], tile[3, filled] = slot, picks.input[slot]
            filled += 1
            if filled == TILE:
                _run_tile(work, filled)
                filled = np.intp(0)
    _run_tile(work, filled)
    if work.backward:
        _first_step_backward(work, np.intp(FORWARD), picks, count)


@leaf
def _read_nodes(
    work: Work, operands: Operands, d_sums: Table, side: int, start: int, stop: int
) -> None:
    values, grads, hidden, nodes = work.values, work.grads, work.hidden, stop - start
    pad_in(values.state, operands.states[start:stop], 0, 1, hidden)
    pad_in(values.node_gates, operands.node_gates[start:stop], side, 3, hidden)
    for at in range(4):
        exponentiate(values.node_gates[at], nodes, work.width)
    if work.backward:
        pad_in(grads.sums, d_sums[start:stop], side, 1, hidden)
        clear(grads.state[0], nodes)
        for at in range(4):
            clear(grads.node_gates[at], nodes)
    else:
        for direction in range(2):
            clear(values.sums[direction], nodes)


@leaf
def _write_nodes(
    work: Work, sums: Table, results: Operands, side: int, start: int, stop: int
) -> None:
    if work.backward:
        pad_out(work.grads.state, results.states[start:stop], side, 1, work.hidden)
        pad_out(work.grads.node_gates, results.node_gates[start:stop], side, 3, work.hidden)
    else:
        pad_out(work.values.sums, sums[start:stop], side, 1, work.hidden)


@njit(error_model="numpy")
def run_share(
    operands: Operands,
    grads: Operands,
    structure: Structure,
    side: int,
    first_graph: int,
    last_graph: int,
    backward: bool,
) -> None:
    """Forward: fill this share of `operands.sums`. Backward: fill `grads` from `grads.sums`."""
    hidden, edges = operands.states.shape[1], len(operands.edge_gates)
    width, nodes, rows = round_up(hidden, LANES), 0, TILE
    node_ptr, slot_ptr = structure.node_ptr, structure.slot_ptr
    for graph in range(first_graph, last_graph):
        nodes = max(nodes, node_ptr[graph + 1] - node_ptr[graph])
        rows = max(rows, round_up(slot_ptr[graph + 1] - slot_ptr[graph], PANEL_ROWS))
    values = _new_scratch(nodes, edges, rows, width)
    work = Work(
        values,
        _new_scratch(nodes, edges, rows, width) if backward else values,
        new_tables(2, 3 * width if backward else 0, width),
        np.zeros((3, rows), np.int64),
        np.zeros((4, TILE), np.int64),
        hidden,
        width,
        backward,
    )
    for row in range(rows):
        work.slot_picks[2, row] = row
    pad_in(values.edge_gates, operands.edge_gates, side, 3, hidden)
    pad_in(values.weight, operands.weight, side, 3, hidden)
    pad_in(values.bias, operands.bias, side, 3, hidden)
    for direction in range(2):
        exponentiate(values.edge_gates[direction], edges, width)
        for row in range(work.transposed_weight.shape[1]):
            for column in range(width):
                work.transposed_weight[direction, row, column] = values.weight[
                    direction, column, row
                ]

    for graph in range(first_graph, last_graph):
        start, stop = node_ptr[graph], node_ptr[graph + 1]
        _read_nodes(work, operands, grads.sums, side, start, stop)
        _run_graph(work, structure, side, graph)
        _write_nodes(work, operands.sums, grads, side, start, stop)
    if backward:
        pad_out(work.grads.edge_gates, grads.edge_gates, side, 3, hidden)
        pad_out(work.grads.weight, grads.weight, side, 3, hidden)
        pad_out(work.grads.bias, grads.bias, side, 3, hidden)
