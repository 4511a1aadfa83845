"""Reading a question word by word, with vectors that adapt to the training text."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from dmgnn.devices import on_device, send
from dmgnn.graphs.batches import Examples, Selection
from dmgnn.graphs.store import GraphBatch
from dmgnn.models.word_index import CommonKeys
from dmgnn.models.words import WordVectors
from dmgnn.ragged import Ints, Ragged, owners, padded

_LEARNED_SCALE = 3.0  # a word's own vector gets few updates, so each should count
_LEARNED_DROPOUT = 0.05  # keeps the network able to do with GloVe alone, as on unseen words


class Text(NamedTuple):
    """The questions and labels of a batch, as runs of its distinct words."""

    questions: Ragged
    labels: Ragged
    ids: Ints  # per distinct word, in the vocabulary
    keys: Ints  # per distinct word, its hash
    stems: Ints  # per distinct word, the hash of its stem
    plurals: Ints  # per distinct word, 1 or 0
    asked_words: int  # the distinct words of the questions come first

    @classmethod
    def of(cls, examples: Examples, selection: Selection, graphs: GraphBatch) -> Text:
        questions = examples.tokens.take(selection.questions)
        labels = examples.graphs.label_tokens.take(graphs.parts.labels)
        asked, question_words = np.unique(questions.values, return_inverse=True)
        named, label_words = np.unique(labels.values, return_inverse=True)
        own, stored = examples.lexicon, examples.graphs.lexicon
        return cls(
            Ragged(question_words, questions.ptr),
            Ragged(label_words + len(asked), labels.ptr),
            np.concatenate([own.ids[asked], stored.ids[named]]),
            np.concatenate([own.keys[asked], stored.keys[named]]),
            np.concatenate([own.stems[asked], stored.stems[named]]),
            np.concatenate([own.plurals[asked], stored.plurals[named]]),
            len(asked),
        )


def label_means(vectors: Tensor, labels: Ragged) -> Tensor:
    words, ptr = on_device(labels.values, vectors), on_device(labels.ptr, vectors)
    return embedding_bag(words, vectors, ptr, mode="mean", include_last_offset=True)


class AdaptedWords(nn.Module):
    """GloVe plus a learned change for each of the commonest training words."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.known = CommonKeys(size)
        self.changes = nn.Parameter(torch.zeros(1 + size, width))
        self.plural = nn.Parameter(0.3 * torch.randn(width))  # GloVe hardly tells cup from cups

    def count(self, examples: Examples) -> None:
        """Over the questions, and over the labels of the graphs that they ask about."""
        store = examples.graphs
        labels = store.label_tokens.take(store.labels_in(np.unique(examples.images)))
        asked = examples.lexicon.keys[examples.tokens.values]
        self.known.fit(np.concatenate([asked, store.lexicon.keys[labels.values]]))

    def forward(self, text: Text, glove: WordVectors) -> tuple[Tensor, Tensor]:
        """The distinct words' vectors: as published, and adapted."""
        fixed = glove(on_device(text.ids, self.changes))
        rows = on_device(self.known.find(text.keys), self.changes)
        kept = rows > 0
        if self.training:
            kept &= torch.rand(len(rows), device=rows.device) > _LEARNED_DROPOUT
        changes = _LEARNED_SCALE * kept[:, None] * self.changes.index_select(0, rows)
        return fixed, fixed + changes + on_device(text.plurals, fixed)[:, None] * self.plural


class Sentences(NamedTuple):
    """Word states are flat: a summary for each question, then all the words."""

    table: Tensor  # [questions, 1 + longest] states; padding repeats a real one
    present: Tensor  # the same shape
    places: Tensor  # per state, its cell of the flattened table

    @classmethod
    def of(cls, ptr: Ints, like: Tensor) -> Sentences:
        count = len(ptr) - 1
        words = padded(ptr, np.arange(count), count + np.arange(ptr[-1]), -1)
        table = np.concatenate([np.arange(count)[:, None], words], 1)
        places = table.ravel().argsort()[-(count + ptr[-1]) :]
        present = send(torch.from_numpy(table >= 0), like.device)
        return cls(on_device(table.clip(0), like), present, on_device(places, like))

    def pad(self, states: Tensor) -> Tensor:
        return states.index_select(0, self.table.flatten()).unflatten(0, self.table.shape)

    def unpad(self, table: Tensor) -> Tensor:
        return table.flatten(0, 1).index_select(0, self.places)


class BothWays(nn.Module):
    """A bidirectional LSTM. Packing the questions for torch's own is slower than this."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.lstms = nn.ModuleList(nn.LSTM(features, half) for half in (width // 2, -(-width // 2)))

    def forward(self, words: Tensor, ptr: Ints) -> Tensor:
        """[questions + words, width]: the final states, then each word's."""
        count, question = len(ptr) - 1, owners(ptr)
        lengths, offset = np.diff(ptr), np.arange(ptr[-1]) - ptr[question]
        steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        ways = ((ptr[:-1] + steps, offset), (ptr[1:] - 1 - steps, lengths[question] - 1 - offset))
        halves = []
        for lstm, (order, read_at) in zip(self.lstms, ways, strict=True):
            inputs = words.index_select(0, on_device(order.ravel(), words)).float()
            with torch.autocast(words.device.type, enabled=False):  # see `QuestionEncoder`
                states, _ = lstm(inputs.unflatten(0, order.shape))
            cells = np.append((lengths - 1) * count + np.arange(count), read_at * count + question)
            halves.append(states.flatten(0, 1).index_select(0, on_device(cells, words)))
        return torch.cat(halves, 1)
