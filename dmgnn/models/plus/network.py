"""dmgnn-plus: DM-GNN's encoders, then reasoning that depends on the question. See docs/plus.md."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.graphs.batches import Examples, Labelled, Selection
from dmgnn.graphs.store import GraphBatch
from dmgnn.models.copies import KINDS, NAME, Copies, Layout, copy_per_question, lay_out
from dmgnn.models.dual_network import DualNetwork
from dmgnn.models.geometry import BOX_FEATURES, PAIR_FEATURES, geometry
from dmgnn.models.network import Scores, scores_of
from dmgnn.models.nodes import NodeInput
from dmgnn.models.plus.layer import Layer, Wiring
from dmgnn.models.plus.matching import Matcher, Matches
from dmgnn.models.plus.pointer import Pointer, by_question
from dmgnn.models.reading import AdaptedWords, BothWays, Sentences, Text, label_means
from dmgnn.models.segments import sum_by
from dmgnn.ragged import Ints, Ragged, owners
from dmgnn.settings import ModelSettings

_RELATION_WIDTH = 16


class Reasoned(NamedTuple):
    words: Tensor  # each question's summary, then the words
    nodes: Tensor
    labels: Tensor
    matches: Matches
    layout: Layout
    graphs: GraphBatch


def _wiring(text: Text, copies: Copies, matches: Matches, like: Tensor) -> Wiring:
    layout = copies.layout
    subjects, objects, predicates = layout.edge_nodes
    row_node = on_device(layout.row_node, like)
    by_row = sum_by(matches.weights, matches.rows, len(row_node)).clamp(max=1)
    named = sum_by(by_row * on_device(layout.row_kind == NAME, like), row_node, layout.node_ptr[-1])

    def both_ways(forward: Ints, backward: Ints) -> Tensor:
        return on_device(np.concatenate([2 * forward, 2 * backward + 1]), like)

    return Wiring(
        Sentences.of(text.questions.ptr, like),
        matches,
        on_device(owners(layout.node_ptr), like),
        senders=both_ways(subjects, objects),
        receivers=both_ways(objects, subjects),
        predicates=both_ways(predicates, predicates),
        relations=both_ways(copies.edges, copies.edges),
        edge_nodes=on_device(layout.edge_nodes, like),
        named=named[:, None],
        row_node=row_node,
        row_label=on_device(layout.row_label, like),
        row_group=on_device(layout.row_group, like),
    )


class DmGnnPlus(DualNetwork):
    copies_graphs = True

    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int, kernel: str) -> None:
        super().__init__(settings, vectors, answers)
        self.add_encoders(kernel)
        glove, word, node = self.words.width, settings.question_hidden, settings.object_hidden
        self.adapted = AdaptedWords(glove, settings.learned_words)
        self.matcher = Matcher(glove, settings.word_matches)
        self.node_input = NodeInput(glove, self.hidden + BOX_FEATURES, node)
        self.from_relation = nn.Linear(self.hidden + PAIR_FEATURES, _RELATION_WIDTH)
        self.dropout = nn.Dropout(settings.dropout)
        self.reader = BothWays(glove + 2 * KINDS, word)
        self.layers = nn.ModuleList(
            Layer(settings, _RELATION_WIDTH, glove) for _ in range(settings.layers)
        )
        self.norm = nn.LayerNorm(word)
        self.classifier = self.new_classifier(word)
        self.pointer = Pointer(settings, glove) if settings.pointing and answers else None

    @property
    def points(self) -> bool:
        return self.pointer is not None or super().points

    def count(self, train: Labelled) -> None:
        self.adapted.count(train.examples)

    def _encode(
        self, graphs: GraphBatch, layout: Layout, object_nodes: Ints, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The states of nodes and relations before any question: once for each graph."""
        encoded = self.encode_graphs(graphs)
        boxes, pairs = geometry(graphs.parts, self.settings.boxes, self.device)
        objects = encoded.names if encoded.objects is None else encoded.objects
        relations = encoded.predicates if encoded.relations is None else encoded.relations
        return (
            self.node_input(labels, torch.cat([objects, boxes], 1), layout, object_nodes),
            self.from_relation(torch.cat([relations, pairs], 1)).relu(),
        )

    def _reason(self, examples: Examples, selection: Selection) -> Reasoned:
        graphs = examples.graph_batch(selection).to(self.device)
        text = Text.of(examples, selection, graphs)
        glove, adapted = self.adapted(text, self.words)
        labels = label_means(adapted, text.labels)
        layout, object_nodes = lay_out(graphs, len(selection.images))
        nodes, relations = self._encode(graphs, layout, object_nodes, self.dropout(labels))

        copies = copy_per_question(layout, selection)
        nodes = nodes.index_select(0, on_device(copies.nodes, nodes))
        matches = self.matcher(text, copies.layout, glove, adapted)
        asked = self.dropout(adapted.index_select(0, on_device(text.questions.values, adapted)))
        words = 2 * self.reader(torch.cat([asked, matches.strongest()], 1), text.questions.ptr)
        wiring = _wiring(text, copies, matches, nodes)
        for layer in self.layers:
            words, nodes = layer(words, nodes, relations, labels, wiring)
        return Reasoned(self.norm(words), nodes, labels, matches, copies.layout, graphs)

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        words = self._reason(examples, selection).words
        outputs: Tensor = self.classifier(words[: len(selection.questions)])
        return outputs

    def score(self, examples: Examples, selection: Selection) -> Scores:
        if self.pointer is None:
            return super().score(examples, selection)
        words, nodes, labels, matches, layout, graphs = self._reason(examples, selection)
        listed = self.classifier(words[: len(selection.questions)]).float()
        space, asked = examples.answers, examples.tokens.take(selection.questions)
        pointed, answers = by_question(
            self.pointer(words, nodes, labels, matches, layout),
            Ragged(space.of_labels[graphs.parts.labels[layout.row_label]], layout.row_ptr),
            Ragged(space.of_words[asked.values], asked.ptr),
        )
        in_order = np.broadcast_to(np.arange(self.listed), listed.shape)
        return scores_of(torch.cat([listed, pointed], 1), np.concatenate([in_order, answers], 1))
