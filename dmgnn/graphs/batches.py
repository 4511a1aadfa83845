"""Questions grouped by image into batches, so that each graph is encoded once for all of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dmgnn.errors import DmgnnError
from dmgnn.graphs.answers import AnswerSpace, Choices
from dmgnn.graphs.store import GraphBatch, GraphStore
from dmgnn.ragged import Ints, Ragged, owners, pick_runs
from dmgnn.text import Lexicon, Vocabulary, tokenize


class Selection(NamedTuple):
    """The plan of one batch."""

    images: Ints  # positions in the store
    questions: Ints  # positions among the examples
    question_image: Ints  # per question, a position in `images`; ascending


class QuestionBatch(NamedTuple):
    words: Ragged
    image: Ints  # per question, its graph in the batch; ascending


def has_choices(questions: pa.Table) -> bool:
    return "choices" in questions.column_names and not questions["choices"].null_count


@dataclass(frozen=True)
class Examples:
    """Questions with the graphs that they are about."""

    graphs: GraphStore
    tokens: Ragged  # per question, positions in `lexicon`
    lexicon: Lexicon
    images: Ints  # per question, a position in `graphs`
    answers: AnswerSpace
    choices: Choices | None  # only if every question has them
    rows: Ints  # per question, its row in `choices`

    @classmethod
    def of(
        cls,
        graphs: GraphStore,
        questions: pa.Table,
        vocabulary: Vocabulary,
        listed: Sequence[str] = (),
    ) -> Examples:
        """`listed` is the model's answer list."""
        images = graphs.find(questions["image_id"])
        if (images < 0).any():
            first = questions.slice(int(images.argmin()), 1).to_pylist()[0]
            raise DmgnnError(
                f"question {first['question_id']!r} is about image {first['image_id']!r}, which "
                f"has no scene graph ({(images < 0).sum():,} of {len(images):,} questions lack one)"
            )
        batches = questions.select(["question"]).to_batches(65536)
        texts = (text for batch in batches for text in batch[0].to_pylist())
        tokens, lexicon = tokenize(texts, vocabulary)
        answers = AnswerSpace(listed, graphs.labels, lexicon.words)
        choices = None
        if has_choices(questions):
            choices = Choices(questions["choices"].combine_chunks(), answers, vocabulary)
        return cls(graphs, tokens, lexicon, images, answers, choices, np.arange(len(images)))

    def __len__(self) -> int:
        return len(self.images)

    def take(self, questions: Ints) -> Examples:
        tokens, images = self.tokens.take(questions), self.images[questions]
        return replace(self, tokens=tokens, images=images, rows=self.rows[questions])

    def question_batch(self, selection: Selection) -> QuestionBatch:
        words = self.lexicon.ids_of(self.tokens.take(selection.questions))
        return QuestionBatch(words, selection.question_image)

    def graph_batch(self, selection: Selection) -> GraphBatch:
        return self.graphs.batch(selection.images)

    def plan(
        self,
        max_questions: int,
        max_messages: int,
        per_image: int | None = None,
        random: np.random.Generator | None = None,
    ) -> list[Selection]:
        """Batches that hold every question once, in a random order if `random` is given.

        An image is visited with at most `per_image` of its questions at a time; with 1, batches
        are plain shuffled questions. A graph over `max_messages` makes a batch of its own.
        """
        order = random.permutation(len(self)) if random else np.arange(len(self))
        order = order[self.images[order].argsort(kind="stable")]
        images = self.images[order]
        rank = np.arange(len(images)) - np.searchsorted(images, images)
        starts = np.flatnonzero(rank % min(per_image or max_questions, max_questions) == 0)
        visits = random.permutation(len(starts)) if random else np.arange(len(starts))
        positions, ptr = pick_runs(np.append(starts, len(images)), visits)
        questions, visited = order[positions], images[starts[visits]]
        cuts = _cuts(np.diff(ptr), self.graphs.messages[visited], max_questions, max_messages)
        return [
            Selection(visited[a:b], questions[ptr[a] : ptr[b]], owners(ptr[a : b + 1]))
            for a, b in pairwise(cuts)
        ]


class Labelled(NamedTuple):
    examples: Examples
    targets: Ints  # positions in the examples' answer space


def _cuts(questions: Ints, messages: Ints, max_questions: int, max_messages: int) -> Iterator[int]:
    """Where batches start among the visits, and where the last one ends."""
    question_totals, message_totals = questions.cumsum(), messages.cumsum()
    start = 0
    while start < len(questions):
        yield start
        stops = (
            np.searchsorted(totals, totals[start] - sizes[start] + limit, side="right")
            for totals, sizes, limit in (
                (question_totals, questions, max_questions),
                (message_totals, messages, max_messages),
            )
        )
        start = max(int(min(stops)), start + 1)
    yield start
