"""Sums and softmaxes over the rows that share an owner."""

from __future__ import annotations

import torch
from torch import Tensor


def sum_by(values: Tensor, owner: Tensor, owners: int) -> Tensor:
    return values.new_zeros(owners, *values.shape[1:]).index_add_(0, owner, values)


def max_by(values: Tensor, owner: Tensor, owners: int) -> Tensor:
    """Of [rows, columns]; zero for an owner of no row."""
    empty = values.new_zeros(owners, values.shape[1])
    index = owner[:, None].expand_as(values)
    return empty.scatter_reduce(0, index, values, "amax", include_self=False)


def attend(logits: Tensor, values: Tensor, owner: Tensor, owners: int) -> Tensor:
    """Per owner and head, the softmax-weighted mean of its rows' values.

    `logits` is [rows, heads], and `values` [rows, heads * width].
    """
    logits = logits.float()
    weights = torch.exp(logits - max_by(logits.detach(), owner, owners).index_select(0, owner))
    weights = weights / sum_by(weights, owner, owners).index_select(0, owner)
    weighted = weights[:, :, None] * values.unflatten(1, (logits.shape[1], -1))
    return sum_by(weighted.flatten(1), owner, owners)
