"""Baselines that never see the graph. They show how much can be guessed."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Examples, Labelled, Selection
from dmgnn.models.network import Network
from dmgnn.models.question import QuestionEncoder
from dmgnn.models.word_index import CommonKeys
from dmgnn.ragged import Ints
from dmgnn.settings import ModelSettings

_OPENING_WORDS = 3
_OPENINGS = 1000  # the commonest; all others are one type


class QuestionOnly(Network):
    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        super().__init__(settings, vectors, answers)
        width = settings.question_hidden
        self.question = QuestionEncoder(self.words.width, width, settings.dropout)
        self.classifier = self.new_classifier(width)

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        words = examples.question_batch(selection).words
        logits: Tensor = self.classifier(self.question(words, self.words))
        return logits


class ChoicesOnly(Network):
    """Does not see the question either."""

    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        super().__init__(settings, vectors, answers)
        self.preference = nn.Parameter(torch.randn(self.outputs))

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        return self.preference.expand(len(selection.questions), -1)


def _openings(examples: Examples, questions: Ints) -> Ints:
    """A hash of each question's first words."""
    tokens = examples.tokens.take(questions)
    offsets = np.minimum(np.arange(_OPENING_WORDS), tokens.lengths[:, None] - 1)
    keys = examples.lexicon.keys[tokens.values[tokens.ptr[:-1, None] + offsets]]
    hashes: Ints = keys @ (1021 ** np.arange(_OPENING_WORDS))
    return hashes


class Commonest(Network):
    """The commonest training answer to questions of the same type.

    A type is a question's opening words: most questions have no annotated type, and a model is
    given only their text.
    """

    counts: Tensor  # [1 + openings, answers]

    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        if not answers:
            raise DmgnnError("commonest cannot pick among choices; choices-only is its counterpart")
        super().__init__(settings, vectors, answers)
        self.requires_grad_(False)
        self.openings = CommonKeys(_OPENINGS)
        self.register_buffer("counts", torch.zeros(1 + _OPENINGS, answers))

    def count(self, train: Labelled) -> None:
        keys = _openings(train.examples, np.arange(len(train.examples)))
        self.openings.fit(keys)
        counts = np.zeros(self.counts.shape)
        np.add.at(counts, (self.openings.find(keys), train.targets), 1)
        overall = counts.sum(0)
        # Less than one question's worth, so it only breaks ties and serves unseen types.
        self.counts.copy_(torch.from_numpy(counts + overall / (1 + overall.sum())))

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        types = self.openings.find(_openings(examples, selection.questions))
        return self.counts.index_select(0, on_device(types, self.counts)).log()
