"""How well each word of a question matches each label of its graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from dmgnn.devices import on_device
from dmgnn.models.copies import KINDS, Layout
from dmgnn.models.plus.sparse import Sparse
from dmgnn.models.reading import Text, label_means
from dmgnn.ragged import Ints, owners, pick_runs

_RANK = 64
# What each feature first adds to a match's logit: the same word; the same stem; that stem ends
# the label; the label has no word that the question lacks; GloVe's cosine above _UNRELATED.
_FIRST_WEIGHTS = (0.5, 1.0, 1.0, 2.5, 8.0)
_FIRST_BIAS = -5.0
_UNRELATED = 0.5


class Matches(NamedTuple):
    """A weight for each word with each row of its graph. A word has a slot per kind of row."""

    rows: Tensor  # [pairs]
    slots: Tensor  # [pairs] into [words * KINDS]
    weights: Tensor  # [pairs]
    to_nodes: Sparse  # the same weights as a matrix [nodes, words * KINDS]

    def strongest(self) -> Tensor:
        """[words, 2 * KINDS]: the best match and, softly, the number of matches."""
        empty = self.weights.new_zeros(self.to_nodes.columns)
        best = empty.scatter_reduce(0, self.slots, self.weights.detach(), "amax")
        total = empty.index_add(0, self.slots, self.weights).log1p()
        return 2 * torch.stack([best, total], 1).view(-1, 2 * KINDS)


def _spelling(text: Text, layout: Layout, row: Ints, word: Ints) -> np.ndarray:
    """The features that need no vector, for pairs of a row and a position in the questions."""
    asked, labels = text.questions.values, text.labels
    count, label = text.asked_words, layout.row_label[row]

    def holds(hashes: Ints) -> np.ndarray:
        """[distinct words of the questions, labels]"""
        hit, place = np.nonzero(hashes[:count, None] == hashes[labels.values])
        table = np.zeros((count, len(labels)), bool)
        table[hit, owners(labels.ptr)[place]] = True
        return table

    cell = asked[word] * len(labels) + label
    same, related = holds(text.keys).ravel()[cell], holds(text.stems).ravel()[cell]
    last = text.stems[labels.values[labels.ptr[1:] - 1]]
    ends = (text.stems[:count, None] == last).ravel()[cell]
    # A stem that a question repeats must count once.
    question = owners(text.questions.ptr)
    _, firsts = np.unique(question << 32 | text.stems[asked], return_index=True)
    is_first = np.bincount(firsts, minlength=len(asked))
    found = np.bincount(row[related], is_first[word[related]], len(layout.row_label))
    whole = related & (found >= labels.lengths[layout.row_label])[row]
    return np.stack([same, related, ends, whole], 1)


class Matcher(nn.Module):
    def __init__(self, width: int, by_spelling_and_glove: bool) -> None:
        super().__init__()
        self.informed = by_spelling_and_glove
        self.weights = nn.Parameter(torch.tensor(_FIRST_WEIGHTS).repeat(KINDS, 1))
        self.bias = nn.Parameter(torch.full((KINDS,), _FIRST_BIAS if self.informed else -2.0))
        # What GloVe does not say, such as that a chair is furniture.
        self.word = nn.Linear(width, _RANK)
        self.label = nn.Linear(width, _RANK)

    def forward(self, text: Text, layout: Layout, glove: Tensor, adapted: Tensor) -> Matches:
        word, row_ptr = pick_runs(text.questions.ptr, owners(layout.row_ptr))
        row, count = owners(row_ptr), text.asked_words
        cells = text.questions.values[word] * len(text.labels) + layout.row_label[row]
        cell = on_device(cells, glove)
        kind_of_label = np.zeros(len(text.labels), int)
        kind_of_label[layout.row_label] = layout.row_kind
        kind = on_device(kind_of_label, glove)

        table = self.word(adapted[:count]) @ self.label(label_means(adapted, text.labels)).T
        table = table.float() * _RANK**-0.5 + self.bias[kind]
        if self.informed:
            cosine = normalize(glove[:count]) @ normalize(label_means(glove, text.labels)).T
            table = table + self.weights[kind, -1] * (cosine.detach() - _UNRELATED).relu()
        logits = table.flatten().index_select(0, cell)
        if self.informed:
            spelling = _spelling(text, layout, row, word)
            hits = np.flatnonzero(spelling[:, 1])
            weights = self.weights[on_device(layout.row_kind[row[hits]], glove), :-1]
            gains = (weights * on_device(spelling[hits], glove)).sum(1)
            logits = logits.index_add(0, on_device(hits, glove), gains)
        weights, slot = logits.sigmoid(), word * KINDS + layout.row_kind[row]
        shape = layout.node_ptr[-1], KINDS * len(text.questions.values)
        to_nodes = Sparse.of(layout.row_node[row], slot, weights, shape)
        return Matches(on_device(row, glove), on_device(slot, glove), weights, to_nodes)
