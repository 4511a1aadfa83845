"""Multi-head attention of each question over the rows of its own image."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dmgnn.devices import on_device, send
from dmgnn.ragged import Ints, padded, pointers


class Memory(NamedTuple):
    """All that questions need of a batch of encoded graphs."""

    keys_values: Tensor  # [1 + rows, 2 * width]; the null row comes first
    row_image: Ints  # [rows]


class _Bucket(NamedTuple):
    """Images of similar size, padded to one shape."""

    rows: Ints  # [images, most rows + 1] into the memory; the null row is 0, and also pads
    questions: Ints  # [images, most questions]; -1 pads


def _buckets(row_image: Ints, question_image: Ints) -> list[_Bucket]:
    """Padding all images to the largest would cost ten times the work on real graphs."""
    questions = np.bincount(question_image)
    rows = np.bincount(row_image, minlength=len(questions))
    row_ptr, question_ptr = pointers(rows), pointers(questions)
    rows_by_image = row_image.argsort(kind="stable") + 1
    asked = np.flatnonzero(questions)
    # Size classes grow threefold, from 48 rows and from 32 questions.
    row_class = np.searchsorted(48 * 3 ** np.arange(16), rows[asked])
    size_class = 17 * row_class + np.searchsorted(32 * 3 ** np.arange(16), questions[asked])
    return [
        _Bucket(
            np.pad(padded(row_ptr, members, rows_by_image, 0), ((0, 0), (1, 0))),
            padded(question_ptr, members, np.arange(len(question_image)), -1),
        )
        for members in (asked[size_class == value] for value in np.unique(size_class))
    ]


class RowAttention(nn.Module):
    def __init__(self, row_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.null_row = nn.Parameter(torch.zeros(1, row_width))  # so that no image has no rows
        self.keys_values = nn.Linear(row_width, 2 * width)
        self.query = nn.Linear(width, width)
        self.out = nn.Linear(width, width)
        # torch's default weights shrink each layer's output, which leaves attention flat for long.
        for layer in (self.keys_values, self.out):
            nn.init.normal_(layer.weight, std=layer.in_features**-0.5)

    def remember(self, rows: list[Tensor], row_image: Ints) -> Memory:
        return Memory(self.keys_values(torch.cat([self.null_row, *rows])), row_image)

    def weights(self, question: Tensor, rows: list[Tensor]) -> Tensor:
        """One question's attention to each of its image's rows, averaged over heads."""
        keys = self.keys_values(torch.cat([self.null_row, *rows])).chunk(2, 1)[0]
        products = (keys * self.query(question)).unflatten(1, (self.heads, -1))
        weights: Tensor = (products.sum(2) * products.shape[2] ** -0.5).softmax(0).mean(1)
        return weights[1:]

    def forward(self, questions: Tensor, question_image: Ints, memory: Memory) -> Tensor:
        """`question_image` is ascending."""
        buckets = _buckets(memory.row_image, question_image)
        row_index = np.concatenate([bucket.rows.ravel() for bucket in buckets])
        question_index = np.concatenate([bucket.questions.ravel() for bucket in buckets])
        all_rows = memory.keys_values.index_select(0, on_device(row_index, questions))
        all_queries = self.query(questions).index_select(
            0, on_device(question_index.clip(0), questions)
        )
        attended = []
        for bucket, rows, queries in zip(
            buckets,
            all_rows.split([bucket.rows.size for bucket in buckets]),
            all_queries.split([bucket.questions.size for bucket in buckets]),
            strict=True,
        ):
            present = bucket.rows > 0
            present[:, 0] = True
            mask = send(torch.from_numpy(present), rows.device)
            keys, values = rows.view(*present.shape, 2, self.heads, -1).permute(2, 0, 3, 1, 4)
            queries = queries.view(*bucket.questions.shape, self.heads, -1).transpose(1, 2)
            result = scaled_dot_product_attention(queries, keys, values, mask[:, None, None])
            attended.append(result.transpose(1, 2).flatten(2).flatten(0, 1))
        restore = question_index.argsort()[-len(questions) :]  # padding sorts first
        read: Tensor = self.out(torch.cat(attended).index_select(0, on_device(restore, questions)))
        return read
