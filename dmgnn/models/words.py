"""Fixed GloVe vectors for words and labels, with one learned vector for the unknown."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, normalize, pad

from dmgnn.parquet import read_table
from dmgnn.text import UNKNOWN, Vocabulary

_LENGTH = 5.0  # about that of a 50-wide GloVe vector


def standardise(vectors: Tensor) -> Tensor:
    """Centred and of one length, so that vectors of any origin suit the same initial weights."""
    return _LENGTH * normalize(vectors - vectors.mean(0), dim=1)


def read_embeddings(path: Path) -> tuple[Vocabulary, Tensor]:
    """The words of an embedding table, and their standardised vectors."""
    table = read_table(path)
    vectors = torch.tensor(table["vector"].combine_chunks().flatten().to_numpy())
    return Vocabulary(table["word"].to_pylist()), standardise(vectors.view(len(table), -1))


class WordVectors(nn.Module):
    table: Tensor  # [1 + words, width]; the unknown word's row is zero

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.width = vectors.shape[1]
        self.register_buffer("table", pad(vectors, (0, 0, 1, 0)))
        self.unknown = nn.Parameter(torch.randn(self.width) * self.width**-0.5)

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.table) + (ids == UNKNOWN)[..., None] * self.unknown

    def labels(self, ids: Tensor, ptr: Tensor) -> Tensor:
        """The mean of each label's words. A label with no known word holds just the unknown one."""
        means = embedding_bag(ids, self.table, ptr, mode="mean", include_last_offset=True)
        return means + (ids[ptr[:-1]] == UNKNOWN)[:, None] * self.unknown
