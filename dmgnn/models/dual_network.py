"""The part that dmgnn and dmgnn-plus share: an encoder for each of a scene's two graphs."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import pad

from dmgnn.graphs.store import GraphBatch
from dmgnn.models.encoder import FirstStep, GraphEncoder
from dmgnn.models.network import Network


class Encoded(NamedTuple):
    """Each is `hidden` wide. A graph that the model does not read has no encoding."""

    names: Tensor  # [objects]
    predicates: Tensor  # [relations]
    attributes: Tensor  # [attributes]
    objects: Tensor | None
    relations: Tensor | None


class DualNetwork(Network):
    uses_kernel = True

    def add_encoders(self, kernel: str) -> None:
        settings = self.settings
        self.hidden = hidden = settings.hidden
        wider = self.words.width > hidden
        self.narrow = nn.Linear(self.words.width, hidden, bias=False) if wider else None
        if settings.graphs != "relation":
            self.object_encoder = GraphEncoder(settings, kernel)
        if settings.graphs != "object":
            self.relation_encoder = GraphEncoder(settings, kernel)

    def label_vectors(self, graphs: GraphBatch) -> tuple[Tensor, ...]:
        """Of the distinct names, predicates and attributes, each [labels, H]."""
        labels = self.words.labels(graphs.label_words, graphs.label_ptr)
        if self.narrow is not None:
            labels = self.narrow(labels).float()  # states stay float32 under autocast
        labels = pad(labels, (0, self.hidden - labels.shape[1]))
        return tuple(labels.split(graphs.label_counts))[:3]

    def encode_graphs(self, graphs: GraphBatch) -> Encoded:
        name_labels, predicate_labels, attribute_labels = self.label_vectors(graphs)
        names = name_labels.index_select(0, graphs.names)
        predicates = predicate_labels.index_select(0, graphs.predicates)
        attributes = attribute_labels.index_select(0, graphs.attributes)
        objects = relations = None
        if self.settings.graphs != "relation":
            objects = self.object_encoder(names, predicate_labels, graphs.object_graph)
        if self.settings.graphs != "object":
            stand_ins = predicate_labels.index_select(0, graphs.first_step_predicates)
            first = FirstStep(stand_ins, graphs.first_step, graphs.first_step_rows)
            relations = self.relation_encoder(predicates, name_labels, graphs.relation_graph, first)
        return Encoded(names, predicates, attributes, objects, relations)
