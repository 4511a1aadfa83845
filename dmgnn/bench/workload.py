"""What a benchmark runs on: given graphs and questions, with random weights and word vectors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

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
        return torch.autocast(self.device.type, torch.bfloat16, self.precision == "bfloat16")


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
        """Random images with all their questions, about `size` questions a round."""
        plan = self.examples.plan(size, 2**62, random=np.random.default_rng(0))
        plan = plan[:-1] or plan  # the last batch is short
        return [self.examples.take(plan[n % len(plan)].questions) for n in range(count)]
