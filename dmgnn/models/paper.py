"""DM-GNN (Li et al., arXiv 2205.04188), whose ablations are its settings. See docs/model.md.

The encoders never see the question. The network therefore works in two parts: `encode` runs once
per graph, and `answer` runs any number of questions against its result.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dmgnn.graphs.batches import Examples, QuestionBatch, Selection
from dmgnn.graphs.store import GraphBatch
from dmgnn.models.attention import Memory, RowAttention
from dmgnn.models.dual_network import DualNetwork
from dmgnn.models.question import QuestionEncoder
from dmgnn.ragged import Ints
from dmgnn.settings import ModelSettings


class DmGnn(DualNetwork):
    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int, kernel: str) -> None:
        super().__init__(settings, vectors, answers)
        width = settings.question_hidden
        self.question = QuestionEncoder(self.words.width, width, settings.dropout)
        self.classifier = self.new_classifier((1 + settings.question_in_classifier) * width)
        self.add_encoders(kernel)
        self.attention = RowAttention(2 * self.hidden, width, settings.heads)
        self._start_by_matching_words()

    @torch.no_grad()
    def _start_by_matching_words(self) -> None:
        """Initial weights under which a question attends to the rows whose labels it mentions.

        The LSTM's cell input and the keys read a word through one random projection, and the
        query passes the LSTM's state on. Found from random weights, this takes many epochs.
        """
        width, hidden = self.question.lstm.hidden_size, self.hidden
        projection = torch.randn(width, hidden) * hidden**-0.5
        to_hidden = (
            torch.eye(hidden, self.words.width) if self.narrow is None else self.narrow.weight
        )
        cell_input = self.question.lstm.get_parameter("weight_ih_l0")[2 * width : 3 * width]
        cell_input.copy_(0.7 * projection @ to_hidden)
        self.attention.keys_values.weight[:width, hidden:] = 1.5 * projection
        self.attention.query.weight.copy_(2 * torch.eye(width))

    def rows(self, graphs: GraphBatch) -> dict[str, tuple[Tensor, Ints]]:
        """Each kind of row that the question attends over, with the rows' images."""
        names, predicates, attributes, objects, relations = self.encode_graphs(graphs)
        rows = {}
        if objects is not None:
            rows["objects"] = torch.cat([objects, names], 1), graphs.object_image
            if self.settings.explicit_attributes:
                owners = objects.index_select(0, graphs.attribute_objects)
                rows["attributes"] = torch.cat([owners, attributes], 1), graphs.attribute_image
        if relations is not None:
            shown = predicates if self.settings.explicit_relations else torch.zeros_like(predicates)
            rows["relations"] = torch.cat([relations, shown], 1), graphs.relation_image
        return rows

    def encode(self, graphs: GraphBatch) -> Memory:
        rows, row_image = zip(*self.rows(graphs).values(), strict=True)
        return self.attention.remember(list(rows), np.concatenate(row_image))

    def answer(self, memory: Memory, questions: QuestionBatch) -> Tensor:
        encoded = self.question(questions.words, self.words)
        read = self.attention(encoded, questions.image, memory)
        features = torch.cat([encoded, read], 1) if self.settings.question_in_classifier else read
        logits: Tensor = self.classifier(features)
        return logits

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        memory = self.encode(examples.graph_batch(selection).to(self.device))
        return self.answer(memory, examples.question_batch(selection))
