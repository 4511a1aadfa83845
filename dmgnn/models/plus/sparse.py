"""A sparse matrix with learned entries, stored both by row and by column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from dmgnn.devices import on_device
from dmgnn.ragged import Ints, pointers


class _ByRow(NamedTuple):
    columns: Tensor
    ptr: Tensor
    weights: Tensor

    def times(self, values: Tensor) -> Tensor:
        return embedding_bag(
            self.columns,
            values.detach().float().contiguous(),
            self.ptr,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )


class _ValueGradient(torch.autograd.Function):
    """From the stored transpose. `embedding_bag`'s own sorts all the entries on every call."""

    @staticmethod
    def forward(ctx: Any, product: Tensor, values: Tensor, transposed: _ByRow) -> Tensor:
        ctx.transposed = transposed._replace(weights=transposed.weights.detach())
        return product.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, ctx.transposed.times(gradient), None


class Sparse(NamedTuple):
    by_row: _ByRow
    by_column: _ByRow

    @classmethod
    def of(cls, rows: Ints, columns: Ints, weights: Tensor, shape: tuple[int, int]) -> Sparse:
        """`rows` is ascending."""

        def stored(major: Ints, size: int, minor: Ints, values: Tensor) -> _ByRow:
            ptr = pointers(np.bincount(major, minlength=size))
            return _ByRow(on_device(minor, values), on_device(ptr, values), values)

        order = columns.astype(np.min_scalar_type(shape[1])).argsort(kind="stable")  # by radix
        reordered = weights.index_select(0, on_device(order, weights))
        return cls(
            stored(rows, shape[0], columns, weights),
            stored(columns, shape[1], rows[order], reordered),
        )

    @property
    def columns(self) -> int:
        return len(self.by_column.ptr) - 1

    def transposed(self) -> Sparse:
        return Sparse(self.by_column, self.by_row)

    def times(self, values: Tensor) -> Tensor:
        product: Tensor = _ValueGradient.apply(self.by_row.times(values), values, self.by_column)
        return product
