"""The `triton` kernel as a differentiable torch operation: scratch, tile sizes and launches.

Each direction is cell → product → cell. The backward pass recomputes the first cell and the
product, so nothing per message outlives a pass. Sums are atomic, so their last bits vary.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad

from dmgnn.kernels.gpu.layout import GATE_PLANES, Operands, Structure, Work
from dmgnn.kernels.gpu.product_kernels import middle_gradient, project_middle, weight_gradient
from dmgnn.kernels.gpu.slot_kernels import first_cells, first_cells_backward, forward_second_cells
from dmgnn.kernels.message_passing import DIRECTIONS
from dmgnn.kernels.neighbours import SIDES, Neighbours

SCRATCH_BYTES = 2**30  # for a chunk's messages; more of them than fit take several chunks
_COLUMN_BLOCK = 64  # widths are padded to a multiple of this, which every tile's columns divide


class Tiling(NamedTuple):
    rows: int
    columns: int
    warps: int


# Two slots fill a warp. With more, the short ones would idle while the longest is walked.
SLOT_TILING = Tiling(rows=2, columns=64, warps=1)
# Three accumulators and a cell's derivative must fit in registers.
PROJECTION_TILING = Tiling(rows=64, columns=32, warps=4)
MIDDLE_TILING = Tiling(rows=64, columns=64, warps=4)
WEIGHT_TILING = Tiling(rows=1024, columns=64, warps=4)
_PRODUCT_OPTIONS = {"tile_depth": 32, "num_stages": 2}


class _Pass:
    """One pass over a batch: it adds to `values.sums` or, given `grads`, to those."""

    def __init__(self, neighbours: Neighbours, values: Operands, grads: Operands | None) -> None:
        self.values, self.grads = values, grads
        self.backward = grads is not None
        self.hidden, self.width = values.states.shape[1], values.weight.shape[-1]
        self.slots = neighbours.count.shape[1]
        self.messages = max(neighbours.messages)
        incoming, outgoing = neighbours.edge_lists
        self.structure = Structure(
            neighbours.receiver, neighbours.edge, neighbours.message_ptr, *incoming, *outgoing
        )

        planes = GATE_PLANES.value
        row_bytes = self.width * values.weight.element_size() * (planes + 2 if self.backward else 1)
        self.capacity = min(self.messages, SCRATCH_BYTES // (SIDES * row_bytes))
        rows = SIDES * (self.slots + self.capacity)
        scratch = values.weight.new_empty
        self.work = Work(
            middle=scratch(rows, self.width),
            gates=scratch(rows if self.backward else SIDES * self.slots, planes, self.width),
            d_middle=scratch(rows if self.backward else 0, self.width),
        )

    def run(self) -> None:
        values, grads, backward = self.values, self.grads, self.backward
        for start in range(0, self.messages, self.capacity):
            chunk = (self.structure, self.work, self.slots, start, self.capacity)
            self._over_slots(first_cells, values, *chunk)
            self._over_rows(
                project_middle, PROJECTION_TILING, values, grads, *chunk, backward=backward
            )
            if start == 0:
                whole = (self.structure, self.work, self.slots)
                self._over_slots(forward_second_cells, values, grads, *whole, backward=backward)
            if backward:
                squares = 3 * self.width // WEIGHT_TILING.columns  # in each block of columns
                self._over_rows(weight_gradient, WEIGHT_TILING, grads, *chunk, repeats=squares)
                self._over_rows(middle_gradient, MIDDLE_TILING, values, *chunk)
                self._over_slots(first_cells_backward, values, grads, *chunk)

    def _over_slots(self, kernel: Any, *arguments: Any, **options: Any) -> None:
        self._launch(kernel, SLOT_TILING, self.slots, 1, SIDES, arguments, options)

    def _over_rows(
        self, kernel: Any, tiling: Tiling, *arguments: Any, repeats: int = 1, **options: Any
    ) -> None:
        rows, grus = max(self.slots, self.capacity), SIDES * DIRECTIONS
        self._launch(kernel, tiling, rows, repeats, grus, arguments, options | _PRODUCT_OPTIONS)

    def _launch(
        self,
        kernel: Any,
        tiling: Tiling,
        rows: int,
        repeats: int,
        groups: int,
        arguments: tuple[Any, ...],
        options: dict[str, Any],
    ) -> None:
        tiles = math.ceil(rows / tiling.rows) * (self.width // tiling.columns)
        kernel[tiles * repeats, groups](
            *arguments,
            hidden=self.hidden,
            width=self.width,
            tile_rows=tiling.rows,
            tile_columns=tiling.columns,
            num_warps=tiling.warps,
            **options,
        )


def _run(neighbours: Neighbours, values: Operands, grads: Operands | None = None) -> None:
    if any(neighbours.messages):
        with torch.cuda.device_of(values.states):  # Triton launches on the current device
            _Pass(neighbours, values, grads).run()


def _padded(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """Aligned rows let the products load 16 bytes at a time, with no mask."""
    padding = -weight.shape[-1] % _COLUMN_BLOCK
    by_gate = weight.to(dtype).unflatten(2, (3, -1))
    return pad(by_gate, (0, padding, 0, padding)) if padding else by_gate


class _MessageSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, neighbours: Neighbours, *operands: Tensor) -> Tensor:
        states, node_gates, edge_gates, weight, bias = operands
        inputs = (states, node_gates, edge_gates, _padded(weight, node_gates.dtype), bias)
        ctx.save_for_backward(*inputs)
        ctx.neighbours = neighbours
        ctx.shapes = [operand.shape for operand in operands]
        sums = states.new_zeros(len(states), SIDES, DIRECTIONS, states.shape[1])
        _run(neighbours, Operands(*inputs, sums))
        return sums

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor | None, ...]:
        # One launch clears them all. The states come last, as only their size can break the
        # 16-byte alignment of what follows. Autograd rounds each to the type of its operand.
        shapes = ctx.shapes[::-1]
        sizes = [shape.numel() for shape in shapes]
        parts = d_sums.new_zeros(sum(sizes)).split(sizes)
        grads = [part.view(shape) for part, shape in zip(parts, shapes, strict=True)][::-1]
        d_sums = d_sums.contiguous()
        values = Operands._make([*ctx.saved_tensors, d_sums])  # the sums themselves are not read
        _run(ctx.neighbours, values, Operands._make([*grads, d_sums]))
        return None, *grads


def message_sums(
    states: Tensor,
    node_gates: Tensor,
    edge_gates: Tensor,
    weight: Tensor,
    bias: Tensor,
    neighbours: Neighbours,
) -> Tensor:
    """See `dmgnn.kernels.message_passing.FusedOperation`. The result is float32.

    The products take bfloat16 operands if the gates are bfloat16, as they are under autocast.
    """
    gate_type = torch.bfloat16 if node_gates.dtype == torch.bfloat16 else torch.float32
    operands = (
        states.float(),
        node_gates.to(gate_type),
        edge_gates.to(gate_type),
        weight.float(),
        bias.float(),
    )
    sums: Tensor = _MessageSums.apply(neighbours, *(operand.contiguous() for operand in operands))
    return sums
