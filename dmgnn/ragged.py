"""Lists of lists as two flat arrays, which is also how Arrow stores them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]


def pointers(lengths: Ints) -> Ints:
    """Where each of consecutive runs starts, and where the last one ends."""
    ptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=ptr[1:])
    return ptr


def owners(ptr: Ints) -> Ints:
    """The run that each position belongs to."""
    return np.repeat(np.arange(len(ptr) - 1), np.diff(ptr))


def pick_runs(ptr: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The positions of the given runs, one run after another, and the pointers into those."""
    starts = ptr[runs]
    lengths = ptr[runs + 1] - starts
    picked_ptr = pointers(lengths)
    return np.arange(picked_ptr[-1]) + np.repeat(starts - picked_ptr[:-1], lengths), picked_ptr


def padded(ptr: Ints, runs: Ints, values: Ints, padding: int) -> Ints:
    """The values of the given runs as the rows of a table."""
    lengths = ptr[runs + 1] - ptr[runs]
    offsets = np.arange(lengths.max(initial=0))
    present = offsets < lengths[:, None]
    table = np.full(present.shape, padding)
    table[present] = values[(ptr[runs, None] + offsets)[present]]
    return table


def list_pointers(lists: pa.Array) -> Ints:
    """Pointers into `lists.flatten()`, also where `lists` is a slice."""
    offsets: Ints = lists.offsets.to_numpy().astype(np.int64)
    return offsets - offsets[0]


@dataclass(frozen=True)
class Ragged:
    values: Ints
    ptr: Ints

    @classmethod
    def from_arrow(cls, lists: pa.Array) -> Ragged:
        return cls(lists.flatten().to_numpy(), list_pointers(lists))

    def __len__(self) -> int:
        return len(self.ptr) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.ptr)

    def take(self, rows: Ints) -> Ragged:
        positions, ptr = pick_runs(self.ptr, rows)
        return Ragged(self.values[positions], ptr)
