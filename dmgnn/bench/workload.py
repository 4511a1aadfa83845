"""What a benchmark runs on: given graphs and questions, with random weights and word vectors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from dmgnn.devices import autocast
from dmgnn.graphs.batches import Examples
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.store import GraphStore
from dmgnn.text import Vocabulary, split_words

_MOST_QUESTIONS = 200_000  # plenty to draw rounds from


class Options(NamedTuple):
    device: torch.device
    kernel: str
    precision: str = "float32"
    rounds: int = 5
    batch_questions: int | None = None
    eager_only: bool = False

    @property
    def round_size(self) -> int:
        return self.batch_questions or (256 if self.device.type == "cpu" else 2048)

    @property
    def exact(self) -> bool:
        """cuDNN's GRU multiplies in TF32 unless told otherwise, and the baseline is left so."""
        return self.precision == "float32" and self.device.type == "cpu"

    def autocast(self) -> torch.autocast:
        return autocast(self.device, self.precision)


@dataclass(frozen=True)
class Workload:
    examples: Examples
    vocabulary: Vocabulary
    question: str

    @classmethod
    def of(cls, graphs: DualGraphs, questions: pa.Table) -> Workload:
        texts = questions["question"][:_MOST_QUESTIONS].to_pylist()
        texts += GraphStore(graphs, Vocabulary([])).labels
        vocabulary = Vocabulary(sorted({word for text in texts for word in split_words(text)}))
        examples = Examples.of(GraphStore(graphs, vocabulary), questions, vocabulary)
        return cls(examples, vocabulary, texts[0])

    def rounds(self, count: int, size: int) -> list[Examples]:
        """Sets of images with all their questions, about `size` questions each.

        Each takes images at even steps through their order of cost. Costs differ a thousandfold,
        so random sets this small would differ more than what is being compared.
        """
        examples = self.examples
        images, questions = np.unique(examples.images, return_counts=True)
        by_cost = images[(questions * examples.graphs.messages[images]).argsort(kind="stable")]
        taken = int(np.clip(round(size / questions.mean()), 1, len(images)))
        steps = (np.arange(taken) + (np.arange(count)[:, None] + 0.5) / count) / taken
        return [
            examples.take(np.flatnonzero(np.isin(examples.images, chosen)))
            for chosen in by_cost[(steps * len(images)).astype(int)]
        ]
