"""GRU cells over rows picked from tables, forward and backward.

Tables hold the reset and update gates as exp(-a). Since sigmoid(a + b) = 1 / (1 + exp(-a) exp(-b)),
a row's exponentials are taken once however many messages read it. This is exact for |a| < 87.
Gradients are with respect to `a`. `count` is a multiple of ROWS and `width` one of LANES.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from numba import njit

from dmgnn.kernels.cpu.simd import LANES, LOG2_E, ROWS, add_to, exp2, load, store, take
from dmgnn.kernels.cpu.tables import Index, Table, leaf


class Cell(NamedTuple):
    """The tables around one of a message's four cells, or the gradients of those tables."""

    input_gates: Table
    hidden_gates: Table
    state: Table  # row for row with `hidden_gates`
    out: Table


class Picks(NamedTuple):
    """For each evaluation of a cell, its row in the input, state and output tables."""

    input: Index
    state: Index
    out: Index


@leaf
def exponentiate(gates: Table, count: int, width: int) -> None:
    for row in range(0, count, ROWS):
        for column in range(0, 2 * width, LANES):
            store(gates, row, column, exp2(-LOG2_E * load(gates, row, column)))


@njit(inline="always")
def _gates(cell: Cell, inputs: Any, states: Any, column: int, width: int) -> Any:
    x, h = cell.input_gates, cell.hidden_gates
    reset = 1.0 / (1.0 + load(x, inputs, column) * load(h, states, column))
    hidden_new = load(h, states, column + 2 * width)
    power = (2 * LOG2_E) * (load(x, inputs, column + 2 * width) + reset * hidden_new)
    new = 1.0 - 2.0 / (1.0 + exp2(power))  # tanh
    update = 1.0 / (1.0 + load(x, inputs, column + width) * load(h, states, column + width))
    return reset, update, new, hidden_new


@leaf
def run_cells(cell: Cell, picks: Picks, count: int, width: int) -> None:
    """Add each new state to its row of `cell.out`."""
    for at in range(0, count, ROWS):
        inputs, states, outs = take(picks.input, at), take(picks.state, at), take(picks.out, at)
        for column in range(0, width, LANES):
            _, update, new, _ = _gates(cell, inputs, states, column, width)
            add_to(cell.out, outs, column, new + update * (load(cell.state, states, column) - new))


@leaf
def run_cells_backward(cell: Cell, grads: Cell, picks: Picks, count: int, width: int) -> None:
    """Recompute the cells, and add to the other three `grads` what follows from `grads.out`."""
    for at in range(0, count, ROWS):
        inputs, states, outs = take(picks.input, at), take(picks.state, at), take(picks.out, at)
        for column in range(0, width, LANES):
            reset, update, new, hidden_new = _gates(cell, inputs, states, column, width)
            d_out = load(grads.out, outs, column)
            d_state = d_out * update
            add_to(grads.state, states, column, d_state)
            d_update = d_state * (1.0 - update) * (load(cell.state, states, column) - new)
            add_to(grads.input_gates, inputs, column + width, d_update)
            add_to(grads.hidden_gates, states, column + width, d_update)
            d_new = (d_out - d_state) * (1.0 - new * new)
            add_to(grads.input_gates, inputs, column + 2 * width, d_new)
            d_hidden_new = d_new * reset
            add_to(grads.hidden_gates, states, column + 2 * width, d_hidden_new)
            d_reset = d_hidden_new * hidden_new * (1.0 - reset)
            add_to(grads.input_gates, inputs, column, d_reset)
            add_to(grads.hidden_gates, states, column, d_reset)


@leaf
def add_rows(totals: Table, table: Table, count: int, width: int) -> None:
    """Add `table`'s rows to the ROWS rows of `totals`, in turn."""
    for row in range(0, count, ROWS):
        for column in range(0, width, LANES):
            add_to(totals, 0, column, load(table, row, column))
