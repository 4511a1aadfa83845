"""Scratch tables padded to whole SIMD blocks, and the matrix product between them.

A table of gates holds its three gates side by side, each padded to a multiple of LANES. Padding
columns start at zero and have zero weights and gradients, so they never reach a result.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from dmgnn.kernels.cpu.simd import LANES, PANEL_ROWS, copy_lanes, panel_1, panel_2, panel_3

Table = NDArray[np.float32]
Index = NDArray[np.int64]

_CACHE_LINE = 16  # floats
_PRODUCT_ROWS = 64  # of `left` at a time: they stay in cache while `right`'s panels go by

# For functions that allocate nothing: counting references to array views would cost more than
# the arithmetic on a row.
leaf = njit(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


@leaf
def round_up(value: int, multiple: int) -> int:
    return (value + multiple - 1) // multiple * multiple


@njit
def new_tables(count: int, rows: int, columns: int) -> Table:
    # An odd number of cache lines a row spreads a column over all the cache's sets.
    lines = round_up(columns, _CACHE_LINE) // _CACHE_LINE | 1
    return np.zeros((count, rows, lines * _CACHE_LINE), np.float32)


@leaf
def clear(table: Table, rows: int) -> None:
    values = table.reshape(-1)
    for position in range(np.uint64(rows * table.shape[1])):
        values[position] = 0


@njit(inline="always")
def _copy_run(to: Table, row: int, column: int, source: Table, at: int, length: int) -> None:
    if length < LANES:
        for offset in range(length):
            to[row, column + offset] = source[row, at + offset]
        return
    for start in range(0, length, LANES):
        offset = min(start, length - LANES)  # the last lanes overlap those before
        copy_lanes(to, row, column + offset, source, row, at + offset)


@leaf
def pad_in(tables: Table, dense: Table, side: int, parts: int, hidden: int) -> None:
    """Fill a stack of tables from `dense`, which is [rows, sides * tables * parts * hidden].

    Row by row, because `dense` is not in cache, and long runs of it are prefetched.
    """
    padded = round_up(hidden, LANES)
    for row in range(len(dense)):
        column = side * len(tables) * parts * hidden
        for at in range(len(tables)):
            for part in range(parts):
                _copy_run(tables[at], row, part * padded, dense, column, hidden)
                column += hidden


@leaf
def pad_out(tables: Table, dense: Table, side: int, parts: int, hidden: int) -> None:
    """The reverse of `pad_in`."""
    padded = round_up(hidden, LANES)
    for row in range(len(dense)):
        column = side * len(tables) * parts * hidden
        for at in range(len(tables)):
            for part in range(parts):
                _copy_run(dense, row, column, tables[at], part * padded, hidden)
                column += hidden


@leaf
def repeat_row(table: Table, single: Table, rows: int, width: int) -> None:
    for row in range(rows):
        for column in range(0, width, LANES):
            copy_lanes(table, row, column, single, 0, column)


@leaf
def multiply_add(
    out: Table, left: Table, right: Table, rows: int, first: int, depth: int, width: int
) -> None:
    """out[:rows, :width] += left[:rows, inner] @ right[inner, :width], rows rounded up to 4.

    `inner` is the `depth` positions from `first`.
    """
    for top in range(0, rows, _PRODUCT_ROWS):
        column = 0
        while column < width:
            remaining = (width - column) // LANES
            vectors = 2 if remaining == 4 else min(remaining, 3)  # a panel of one is slow
            for row in range(top, min(top + _PRODUCT_ROWS, rows), PANEL_ROWS):
                if vectors == 3:
                    panel_3(out, left, right, row, column, first, first + depth)
                elif vectors == 2:
                    panel_2(out, left, right, row, column, first, first + depth)
                else:
                    panel_1(out, left, right, row, column, first, first + depth)
            column += vectors * LANES
