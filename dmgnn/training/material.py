"""The questions that a model learns from in each epoch: given ones, and freshly generated ones."""

from __future__ import annotations

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dmgnn.datasets.generated.questions import Generator
from dmgnn.datasets.roles import HOLDOUT, TRAIN, image_ids, read_questions
from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Examples, Labelled, has_choices
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.store import GraphStore
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.text import Vocabulary

_COLUMNS = ["question_id", "image_id", "question", "answer", "choices", "extra"]


def commonest(answers: pa.ChunkedArray, limit: int) -> list[str]:
    """Ties are broken alphabetically, so that the order of the questions does not matter."""
    counts = pc.value_counts(answers).to_pylist()
    counts.sort(key=lambda entry: (-entry["counts"], entry["values"]))
    return [entry["values"] for entry in counts[:limit]]


def _answered(questions: Path, images: Path, role: str, with_extra: bool) -> pa.Table:
    table = read_questions(questions, images, role, _COLUMNS, with_extra)
    table = table.filter(pc.field("answer").is_valid())
    if not len(table):
        raise DmgnnError(f"no {role} question has an answer")
    return table


class Material:
    def __init__(
        self,
        graphs: DualGraphs,
        vocabulary: Vocabulary,
        questions: Path,
        images: Path,
        model: ModelSettings,
        training: TrainingSettings,
        seed: int,
    ) -> None:
        self._store, self._vocabulary = GraphStore(graphs, vocabulary), vocabulary
        self._training, self._seed = training, seed
        self._asked = asked = _answered(questions, images, TRAIN, training.use_extra_questions)
        self._holdout = _answered(questions, images, HOLDOUT, with_extra=False)
        self._generator: Generator | None = None
        self._same_each_epoch: Labelled | None = None
        answers = asked["answer"].chunks
        # Generated questions have no choices, so a multiple-choice model cannot learn from them.
        if training.generated_questions and not has_choices(asked):
            trained_on = pc.is_in(graphs.object_graph["image_id"], image_ids(images, TRAIN))
            self._generator = Generator(DualGraphs(*(part.filter(trained_on) for part in graphs)))
            self._first_generated = self._generate(0)
            answers += self._first_generated["answer"].chunks
        self.answers = []
        if not has_choices(asked):
            self.answers = commonest(pa.chunked_array(answers), model.answers)
        self.given = len(asked)
        self.outside_answer_list = len(asked.filter(~self._listed()))

    def _listed(self) -> pc.Expression:
        return pc.field("answer").isin(pa.array(self.answers, pa.string()))

    def _labelled(self, table: pa.Table) -> Labelled:
        examples = Examples.of(self._store, table, self._vocabulary, self.answers)
        return Labelled(examples, examples.answers.find(table["answer"]))

    def _generate(self, epoch: int) -> pa.Table:
        assert self._generator
        rng = random.Random(f"{self._seed} {epoch}")
        asked = list(self._generator.ask_all(self._training.generated_questions, rng))
        columns = {
            "image_id": [image_id for image_id, _ in asked],
            "question": [question.text for _, question in asked],
            "answer": [question.answer for _, question in asked],
        }
        return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))

    def holdout(self) -> Labelled:
        return self._labelled(self._holdout)

    def epoch(self, any_answer: bool, number: int) -> Labelled:
        """`any_answer`: keep the questions whose answers are not in the list too."""
        if self._same_each_epoch:
            return self._same_each_epoch
        own = self._asked.filter(pc.field("extra").is_null())
        parts = [self._asked, *[own] * (self._training.repeats - 1)]
        if self._generator:
            parts.append(self._generate(number) if number else self._first_generated)
        table = pa.concat_tables(parts, promote_options="default")
        labelled = self._labelled(table if any_answer else table.filter(self._listed()))
        if not self._generator:
            self._same_each_epoch = labelled
        return labelled
