"""DM-GNN (Li et al., arXiv 2205.04188) and its question-only control. See docs/model.md.

The encoders never see the question. A network therefore works in two parts: `encode` runs once
per graph, and `answer` runs any number of questions against its result.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dmgnn.graphs.batches import Examples, QuestionBatch, Selection
from dmgnn.graphs.store import GraphBatch
from dmgnn.models.attention import Memory, RowAttention
from dmgnn.models.encoder import FirstStep, GraphEncoder
from dmgnn.models.question import QuestionEncoder
from dmgnn.models.words import WordVectors
from dmgnn.settings import ModelSettings


class Network(nn.Module):
    """What all networks share: word vectors, the question encoder and the classifier."""

    def __init__(
        self, settings: ModelSettings, vectors: Tensor, answers: int, features: int
    ) -> None:
        super().__init__()
        self.words = WordVectors(vectors)
        self.question = QuestionEncoder(
            self.words.width, settings.question_hidden, settings.dropout
        )
        self.classifier = nn.Sequential(
            nn.Linear(features, settings.classifier_hidden),
            nn.ReLU(),
            nn.Linear(settings.classifier_hidden, answers),
        )

    @property
    def device(self) -> torch.device:
        return self.words.table.device

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        """[questions, answers] logits."""
        raise NotImplementedError


class QuestionOnly(Network):
    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        super().__init__(settings, vectors, answers, settings.question_hidden)

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        words = examples.question_batch(selection).words
        logits: Tensor = self.classifier(self.question(words, self.words))
        return logits


class DmGnn(Network):
    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int, kernel: str) -> None:
        features = (1 + settings.question_in_classifier) * settings.question_hidden
        super().__init__(settings, vectors, answers, features)
        self.settings = settings
        self.hidden = hidden = settings.hidden
        wider = self.words.width > hidden
        self.narrow = nn.Linear(self.words.width, hidden, bias=False) if wider else None
        if settings.graphs != "relation":
            self.object_encoder = GraphEncoder(settings, kernel)
        if settings.graphs != "object":
            self.relation_encoder = GraphEncoder(settings, kernel)
        self.attention = RowAttention(2 * hidden, settings.question_hidden, settings.heads)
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

    def label_vectors(self, graphs: GraphBatch) -> tuple[Tensor, ...]:
        """Of the distinct names, predicates and attributes, each [labels, H]."""
        labels = self.words.labels(graphs.label_words, graphs.label_ptr)
        if self.narrow is not None:
            labels = self.narrow(labels).float()  # states stay float32 under autocast
        return tuple(pad(labels, (0, self.hidden - labels.shape[1])).split(graphs.label_counts))

    def encode(self, graphs: GraphBatch) -> Memory:
        name_labels, predicate_labels, attribute_labels = self.label_vectors(graphs)
        names = name_labels.index_select(0, graphs.names)
        predicates = predicate_labels.index_select(0, graphs.predicates)
        attributes = attribute_labels.index_select(0, graphs.attributes)
        rows, row_image = [], []
        if self.settings.graphs != "relation":
            objects = self.object_encoder(names, predicate_labels, graphs.object_graph)
            rows.append(torch.cat([objects, names], 1))
            row_image.append(graphs.object_image)
            if self.settings.explicit_attributes:
                owners = objects.index_select(0, graphs.attribute_objects)
                rows.append(torch.cat([owners, attributes], 1))
                row_image.append(graphs.attribute_image)
        if self.settings.graphs != "object":
            stand_ins = predicate_labels.index_select(0, graphs.first_step_predicates)
            first = FirstStep(stand_ins, graphs.first_step, graphs.first_step_rows)
            relations = self.relation_encoder(predicates, name_labels, graphs.relation_graph, first)
            shown = predicates if self.settings.explicit_relations else torch.zeros_like(predicates)
            rows.append(torch.cat([relations, shown], 1))
            row_image.append(graphs.relation_image)
        return self.attention.remember(rows, np.concatenate(row_image))

    def answer(self, memory: Memory, questions: QuestionBatch) -> Tensor:
        encoded = self.question(questions.words, self.words)
        read = self.attention(encoded, questions.image, memory)
        logits: Tensor = self.classifier(
            torch.cat([encoded, read], 1) if self.settings.question_in_classifier else read
        )
        return logits

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        memory = self.encode(examples.graph_batch(selection).to(self.device))
        return self.answer(memory, examples.question_batch(selection))


def build_network(
    settings: ModelSettings, vectors: Tensor, answers: int, kernel: str = "auto"
) -> Network:
    """`vectors` is [words, width], standardised."""
    if settings.architecture == "question-only":
        return QuestionOnly(settings, vectors, answers)
    return DmGnn(settings, vectors, answers, kernel)
