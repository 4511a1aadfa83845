"""Explicit SIMD for Numba, whose auto-vectoriser gives up on gathered rows and short loops.

A `Block` is ROWS rows by LANES columns of float32, held in registers. Working on several rows at
once hides the latency of the exponentials and divisions. Nothing here checks bounds.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
ROWS = 2

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_ROW = ir.VectorType(_FLOAT, LANES)
_BLOCK = ir.VectorType(_FLOAT, ROWS * LANES)
_FUSE = ("contract",)  # lets a multiplication and an addition become one instruction


class _BlockType(types.Type):
    def __init__(self) -> None:
        super().__init__("Block")


Block = _BlockType()


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _BLOCK)


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    mask = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT, len(mask)), mask))


def _splat(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.Constant(_ROW, ir.Undefined), scalar, _INT(0))
    return _shuffle(builder, single, single, [0] * width)


def _define_arithmetic(python_operator: Callable[..., Any], instruction: str) -> None:
    @type_callable(python_operator)
    def result_type(context: Any) -> Any:
        return lambda left, right: Block if Block in (left, right) else None

    @lower_builtin(python_operator, _BlockType, _BlockType)
    @lower_builtin(python_operator, types.Float, _BlockType)
    @lower_builtin(python_operator, _BlockType, types.Float)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            value
            if kind == Block
            else _splat(builder, context.cast(builder, value, kind, types.float32), _BLOCK.count)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return getattr(builder, instruction)(*operands, flags=_FUSE)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")

# 2**x on [-0.5, 0.5], highest power first: relative error under 1e-7, and exactly 1 at 0.
_EXP2_POLYNOMIAL = (1.32647272e-3, 9.67151281e-3, 5.55073374e-2, 0.240222421, 0.693146978, 1.0)
_EXP2_LIMIT = 126.0  # keeps results finite and non-zero, so that a product of two is never NaN
_ROUND = 1.5 * 2**23 + 127  # adding it leaves a float32's biased exponent in the low bits
LOG2_E = math.log2(math.e)


@intrinsic
def exp2(typing_context: Any, power: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x = arguments[0]
        for comparison, limit in ((">", _BLOCK(_EXP2_LIMIT)), ("<", _BLOCK(-_EXP2_LIMIT))):
            x = builder.select(builder.fcmp_ordered(comparison, x, limit), limit, x)
        shifted = builder.fadd(x, _BLOCK(_ROUND))
        fraction = builder.fsub(x, builder.fsub(shifted, _BLOCK(_ROUND)))
        value = _BLOCK(_EXP2_POLYNOMIAL[0])
        for coefficient in _EXP2_POLYNOMIAL[1:]:
            product = builder.fmul(value, fraction, flags=_FUSE)
            value = builder.fadd(product, _BLOCK(coefficient), flags=_FUSE)
        integers = ir.VectorType(_INT, _BLOCK.count)
        scale = builder.shl(builder.bitcast(shifted, integers), integers(23))
        return builder.fmul(value, builder.bitcast(scale, _BLOCK), flags=_FUSE)

    return Block(Block), generate


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    return cgutils.get_item_pointer(context, builder, kind, array, [row, column])


def _lanes(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    return builder.bitcast(_address(context, builder, kind, table, row, column), _ROW.as_pointer())


def _row_addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """For arguments (table, rows, column), where `rows` is a tuple or the first of a run."""
    table, rows, column = arguments[:3]
    if isinstance(signature.args[1], types.BaseTuple):
        rows = cgutils.unpack_tuple(builder, rows)
    else:
        rows = [builder.add(rows, rows.type(offset)) for offset in range(ROWS)]
    return [_lanes(context, builder, signature.args[0], table, row, column) for row in rows]


def _rows_of(builder: Any, block: Any) -> list[Any]:
    return [
        _shuffle(builder, block, block, range(row * LANES, (row + 1) * LANES))
        for row in range(ROWS)
    ]


def _accumulate(builder: Any, address: Any, row: Any) -> None:
    builder.store(builder.fadd(builder.load(address, align=4), row, flags=_FUSE), address, align=4)


@intrinsic
def take(typing_context: Any, index: Any, start: Any) -> Any:
    """index[start : start + ROWS] as a tuple."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(index)(context, builder, arguments[0]).data
        first = builder.gep(data, [arguments[1]])
        values = [builder.load(builder.gep(first, [_INT(row)])) for row in range(ROWS)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(index.dtype, ROWS)(index, types.intp), generate


@intrinsic
def load(typing_context: Any, table: Any, rows: Any, column: Any) -> Any:
    """table[rows, column : column + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _row_addresses(context, builder, signature, arguments)
        parts = [builder.load(address, align=4) for address in addresses]
        while len(parts) > 1:
            lanes = range(2 * parts[0].type.count)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_shuffle(builder, left, right, lanes) for left, right in pairs]
        return parts[0]

    return Block(table, rows, types.intp), generate


def _writer(write_row: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def write(typing_context: Any, table: Any, rows: Any, column: Any, block: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            addresses = _row_addresses(context, builder, signature, arguments)
            for address, row in zip(addresses, _rows_of(builder, arguments[3]), strict=True):
                write_row(builder, address, row)

        return types.void(table, rows, types.intp, Block), generate

    return write


# table[rows, column : column + LANES] = block, and += block. A repeated row gets every addend.
store = _writer(lambda builder, address, row: builder.store(row, address, align=4))
add_to = _writer(_accumulate)


@intrinsic
def copy_lanes(
    typing_context: Any, to: Any, row: Any, column: Any, source: Any, at_row: Any, at_column: Any
) -> Any:
    """to[row, column : column + LANES] = source[at_row, at_column : at_column + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = builder.load(_lanes(context, builder, source, *arguments[3:]), align=4)
        builder.store(values, _lanes(context, builder, to, *arguments[:3]), align=4)

    return types.void(to, types.intp, types.intp, source, types.intp, types.intp), generate


PANEL_ROWS = 4  # a multiple of ROWS


def _panel(vectors: int) -> Any:
    @intrinsic
    def panel(
        typing_context: Any,
        out: Any,
        left: Any,
        right: Any,
        row: Any,
        column: Any,
        first: Any,
        stop: Any,
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            out_value, left_value, right_value, top, start, *inner = arguments
            rows = [builder.add(top, top.type(r)) for r in range(PANEL_ROWS)]
            columns = [builder.add(start, start.type(v * LANES)) for v in range(vectors)]
            totals = [
                [cgutils.alloca_once_value(builder, _ROW(0.0)) for _ in columns] for _ in rows
            ]
            with cgutils.for_range(builder, inner[1], inner[0]) as loop:
                factors = [
                    builder.load(
                        _lanes(context, builder, right, right_value, loop.index, c), align=4
                    )
                    for c in columns
                ]
                for r, row_totals in zip(rows, totals, strict=True):
                    scalar = _address(context, builder, left, left_value, r, loop.index)
                    spread = _splat(builder, builder.load(scalar), LANES)
                    for total, factor in zip(row_totals, factors, strict=True):
                        _accumulate(builder, total, builder.fmul(spread, factor, flags=_FUSE))
            for r, row_totals in zip(rows, totals, strict=True):
                for c, total in zip(columns, row_totals, strict=True):
                    _accumulate(
                        builder, _lanes(context, builder, out, out_value, r, c), builder.load(total)
                    )

        return types.void(out, left, right, *[types.intp] * 4), generate

    return panel


# out[row : row + 4, column : column + n * LANES] += left[..., first:stop] @ right[first:stop].
# With n = 3, the sums and operands fill AVX2's sixteen registers.
panel_1, panel_2, panel_3 = _panel(1), _panel(2), _panel(3)
