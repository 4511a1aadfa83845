"""The relation network, after Neural Motifs (Zellers et al.).

Objects pass from left to right through two BiLSTMs. A pair's predicate comes from its two states
and its boxes, added to the log-frequencies of its names.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from dmgnn.generation.boxes import (
    BOX_FEATURES,
    PAIR_FEATURES,
    box_features,
    centres,
    pair_features,
)
from dmgnn.generation.frequencies import column_count

_WIDTH = 128


class Objects(NamedTuple):
    names: Tensor
    boxes: Tensor
    looks: Tensor  # [objects, width]; zero for an object that was not seen, and width 0 if unused


class Batch(NamedTuple):
    """`Objects` of several pictures, padded."""

    names: Tensor
    boxes: Tensor
    looks: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, pictures: Sequence[Objects]) -> Batch:
        names, boxes, looks = (pad_sequence([p[at] for p in pictures], True) for at in range(3))
        return cls(names, boxes, looks, torch.tensor([len(each.names) for each in pictures]))

    @property
    def real(self) -> Tensor:
        return torch.arange(self.names.shape[1]) < self.lengths[:, None]

    def all_pairs(self) -> Tensor:
        """[pictures, subjects, objects], true for each two different objects."""
        real = self.real
        return real[:, :, None] & real[:, None] & ~torch.eye(real.shape[1], dtype=torch.bool)

    def names_of(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        picture, subject, target = pairs.T
        return self.names[picture, subject], self.names[picture, target]


class Motifs(nn.Module):
    name_vectors: Tensor

    def __init__(self, name_vectors: Tensor, predicates: int, look_width: int) -> None:
        super().__init__()
        self.register_buffer("name_vectors", name_vectors)
        self.own_vectors = nn.Embedding.from_pretrained(
            torch.zeros(len(name_vectors), _WIDTH), freeze=False
        )
        self.label = nn.Linear(name_vectors.shape[1], _WIDTH)
        self.place = nn.Linear(BOX_FEATURES + look_width, _WIDTH)
        self.contexts = nn.ModuleList(
            nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True) for _ in range(2)
        )
        self.dropout = nn.Dropout(0.2)
        self.ends = nn.Linear(_WIDTH, 4 * _WIDTH)
        self.layout = nn.Sequential(
            nn.Linear(PAIR_FEATURES, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH)
        )
        self.pair = nn.Linear(_WIDTH, _WIDTH)
        self.predicate = nn.Linear(_WIDTH, column_count(predicates))
        self.trust = nn.Parameter(torch.ones(()))  # in the frequencies
        for parameter in self.predicate.parameters():  # so that it starts as FREQ
            nn.init.zeros_(parameter)

    def _states(self, batch: Batch) -> Tensor:
        states = self.label(self.name_vectors[batch.names]) + self.own_vectors(batch.names)
        states = states + self.place(torch.cat([box_features(batch.boxes), batch.looks], -1))
        across = centres(batch.boxes)[..., 0].masked_fill(~batch.real, torch.inf)
        order = across.argsort(dim=1, stable=True)[..., None]
        states = states.take_along_dim(order, 1)
        for context in self.contexts:  # of the objects, then of the edges
            packed = pack_padded_sequence(self.dropout(states), batch.lengths, True, False)
            states = states + pad_packed_sequence(context(packed)[0], True)[0]
        return states.take_along_dim(order.argsort(1), 1)

    def forward(self, batch: Batch, pairs: Tensor, frequencies: Tensor) -> Tensor:
        """Logits for `pairs`, which is [count, 3]: picture, subject, object."""
        width = batch.names.shape[1]
        subject, target = (pairs[:, 0] * width + pairs[:, end] for end in (1, 2))
        as_subject, as_target = (
            self.ends(self.dropout(self._states(batch))).flatten(0, 1).chunk(2, 1)
        )
        added, multiplied = as_subject.index_select(0, subject).chunk(2, 1)
        target_added, target_multiplied = as_target.index_select(0, target).chunk(2, 1)
        boxes = batch.boxes.flatten(0, 1)
        layout = self.layout(pair_features(boxes[subject], boxes[target]))
        hidden = (added + target_added + multiplied * target_multiplied + layout).relu()
        return self.predicate(hidden + self.pair(hidden).relu()) + self.trust * frequencies
