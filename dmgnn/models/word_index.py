"""A table of the commonest hashes in the training text, saved with a network's weights."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.ragged import Ints

_EMPTY = -1


class CommonKeys(nn.Module):
    """Kept on the host whatever the network's device, since batches are planned there."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.keys: Ints = np.full(size, _EMPTY)  # ascending

    def get_extra_state(self) -> Tensor:
        return torch.from_numpy(self.keys)

    def set_extra_state(self, state: Tensor) -> None:
        self.keys = state.numpy().copy()

    def fit(self, occurrences: Ints) -> None:
        """A key must occur twice: what is learned from one example is noise."""
        keys, counts = np.unique(occurrences, return_counts=True)
        order = (-counts).argsort(kind="stable")[: min(len(self.keys), (counts > 1).sum())]
        unused = np.full(len(self.keys) - len(order), _EMPTY)
        self.keys = np.sort(np.concatenate([unused, keys[order]]))

    def find(self, keys: Ints) -> Ints:
        """Each key's position counted from 1, or 0."""
        positions = np.searchsorted(self.keys, keys, side="right")
        return np.where(np.append(_EMPTY, self.keys)[positions] == keys, positions, 0)
