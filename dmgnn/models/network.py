"""What the training loop and prediction ask of every architecture."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.errors import DmgnnError
from dmgnn.graphs.answers import NO_ANSWER
from dmgnn.graphs.batches import Examples, Labelled, Selection
from dmgnn.models.words import WordVectors
from dmgnn.ragged import Ints, padded
from dmgnn.settings import ModelSettings


class Scores(NamedTuple):
    logits: Tensor  # [questions, candidates]
    # Each candidate's position in the examples' answer space. Several may stand for one answer,
    # whose probability is then their sum. None: candidates are just the answer list.
    answers: Tensor | None = None


def scores_of(logits: Tensor, answers: Ints) -> Scores:
    on_same_device = on_device(answers, logits)
    masked = logits.float().masked_fill(on_same_device == NO_ANSWER, -torch.inf)
    return Scores(masked, on_same_device)


class Network(nn.Module):
    """With no answer list, a network scores each question's own choices by their words."""

    uses_kernel: ClassVar[bool] = False
    copies_graphs: ClassVar[bool] = False

    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        super().__init__()
        self.settings = settings
        self.listed = answers
        self.words = WordVectors(vectors)
        self.outputs = answers or settings.classifier_hidden
        if not answers:
            self.choice = nn.Sequential(
                nn.Linear(self.words.width, self.outputs),
                nn.ReLU(),
                nn.Linear(self.outputs, self.outputs),
            )

    @property
    def device(self) -> torch.device:
        return self.words.table.device

    @property
    def points(self) -> bool:
        """Whether it can give answers that are not in its list."""
        return not self.listed

    def new_classifier(self, features: int) -> nn.Module:
        hidden = self.settings.classifier_hidden
        return nn.Sequential(
            nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, self.outputs)
        )

    def count(self, train: Labelled) -> None:
        """Take from the training questions what is counted and not learned by gradient."""

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        """[questions, outputs]: logits of the answer list, or a vector to hold against choices."""
        raise NotImplementedError

    def score(self, examples: Examples, selection: Selection) -> Scores:
        if self.listed:
            return Scores(self(examples, selection))
        choices = examples.choices
        if choices is None:
            raise DmgnnError("this model picks among choices, and not every question has them")
        offered = choices.by_question.take(examples.rows[selection.questions])
        table = padded(offered.ptr, np.arange(len(offered)), offered.values, NO_ANSWER)
        words = choices.words.take(table.ravel().clip(0))
        like = self.words.table
        means = self.words.labels(on_device(words.values, like), on_device(words.ptr, like))
        vectors = self.choice(means).unflatten(0, table.shape)
        logits = (vectors * self(examples, selection)[:, None]).sum(2) * self.outputs**-0.5
        return scores_of(logits, np.where(table == NO_ANSWER, NO_ANSWER, choices.answers[table]))
