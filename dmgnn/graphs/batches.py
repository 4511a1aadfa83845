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
from dmgnn.ragged import Ints, Ragged, owners, pick_runs, pointers
from dmgnn.text import Lexicon, Vocabulary, tokenize

# A graph's parts are its objects, attributes and relations. GQA's have 80, and 1,500 at most.
_PARTS_PER_QUESTION = 1000
_USUAL_WORDS = 32  # a longer question counts as several
_PARTS_ALONE = 5000  # a larger graph shares no batch, whose answers would be padded to its size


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
        copied: bool = False,
    ) -> list[Selection]:
        """Batches that hold every question once, in a random order if `random` is given.

        An image is visited with at most `per_image` of its questions at a time; with 1, batches
        are plain shuffled questions. A graph over `max_messages` makes a batch of its own.
        `copied`: each question gets a copy of its graph, so a batch's copies are limited too.
        """
        order = random.permutation(len(self)) if random else np.arange(len(self))
        order = order[self.images[order].argsort(kind="stable")]
        images = self.images[order]
        rank = np.arange(len(images)) - np.searchsorted(images, images)
        max_parts = _PARTS_PER_QUESTION * max_questions
        parts = np.ones_like(self.graphs.parts)
        if copied:  # and each word is matched with each label
            np.maximum.at(parts, self.images, -(-self.tokens.lengths // _USUAL_WORDS))
            parts *= self.graphs.parts
        most = np.clip(
            max_parts // parts[images], 1, min(per_image or max_questions, max_questions)
        )
        starts = np.flatnonzero(rank % most == 0)
        visits = random.permutation(len(starts)) if random else np.arange(len(starts))
        positions, ptr = pick_runs(np.append(starts, len(images)), visits)
        questions, visited, asked = order[positions], images[starts[visits]], np.diff(ptr)
        copies = np.where(parts[visited] > _PARTS_ALONE, max_parts, asked * parts[visited])
        messages = self.graphs.messages[visited]
        cuts = _cuts([(asked, max_questions), (messages, max_messages), (copies, max_parts)])
        return [
            Selection(visited[a:b], questions[ptr[a] : ptr[b]], owners(ptr[a : b + 1]))
            for a, b in pairwise(cuts)
        ]


class Labelled(NamedTuple):
    examples: Examples
    targets: Ints  # positions in the examples' answer space


def _cuts(budgets: list[tuple[Ints, int]]) -> Iterator[int]:
    """Where batches start among the visits, and where the last one ends.

    A budget is each visit's cost, and the most that a batch may cost.
    """
    totals = [(pointers(costs), limit) for costs, limit in budgets]
    start = 0
    while start < len(budgets[0][0]):
        yield start
        stops = (np.searchsorted(ptr, ptr[start] + limit, side="right") for ptr, limit in totals)
        start = max(int(min(stops)) - 1, start + 1)
    yield start
