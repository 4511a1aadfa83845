"""The baseline to beat: a graph attention network on PyG's layers, conditioned on the question.

As in GraphVQA (Liang et al. 2021), the question gives each layer an instruction, and the answer
is read from attention over the final nodes. Three things make it learn from fewer questions:
objects get their boxes, they attend to the question's words by GloVe similarity, and an answer
scores higher the nearer its GloVe vector is to those of the labels that were read.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_geometric.nn import GATConv

from dmgnn.devices import on_device
from dmgnn.graphs.batches import Examples, Labelled, Selection
from dmgnn.models.copies import KINDS, Layout, copy_per_question, lay_out
from dmgnn.models.geometry import BOX_FEATURES, PAIR_FEATURES, geometry
from dmgnn.models.network import Network
from dmgnn.models.nodes import NodeInput
from dmgnn.models.reading import AdaptedWords, BothWays, Sentences, Text, label_means
from dmgnn.models.segments import attend, sum_by
from dmgnn.ragged import Ints, owners
from dmgnn.settings import ModelSettings

_EDGE_WIDTH = 16
_SHARPNESS = 10.0  # of the attention over words, at first
_UNRELATED = 0.7  # the cosine below which a label would rather attend to no word


class _Layer(nn.Module):
    def __init__(self, word: int, node: int, heads: int) -> None:
        super().__init__()
        self.heed = nn.Linear(word, 1)
        self.instruct = nn.Linear(word, 2 * node + _EDGE_WIDTH)
        self.norm = nn.LayerNorm(node)
        # No self-loops: their removal and addition would wait for the device.
        self.conv = GATConv(node, _EDGE_WIDTH, heads, add_self_loops=False, edge_dim=_EDGE_WIDTH)
        self.update = nn.Sequential(
            nn.Linear(node + heads * _EDGE_WIDTH, 2 * node), nn.ReLU(), nn.Linear(2 * node, node)
        )

    def forward(
        self,
        nodes: Tensor,
        edges: Tensor,
        edge_index: Tensor,
        words: Tensor,
        questions: list[Tensor],
        count: int,
    ) -> Tensor:
        """`questions` gives the question of each word, node and edge."""
        of_word, of_node, of_edge = questions
        instruction = self.instruct(attend(self.heed(words), words, of_word, count))
        for_nodes, for_edges = instruction.split([2 * nodes.shape[1], _EDGE_WIDTH], 1)
        scale, shift = for_nodes.index_select(0, of_node).chunk(2, 1)
        told = self.norm(nodes) * (1 + scale) + shift
        heard = self.conv(told, edge_index, edges * (1 + for_edges.index_select(0, of_edge)))
        updated: Tensor = nodes + self.update(torch.cat([told, heard], 1))
        return updated


class GraphAttention(Network):
    copies_graphs = True
    answer_vectors: Tensor  # [answers, GloVe's width]

    def __init__(self, settings: ModelSettings, vectors: Tensor, answers: int) -> None:
        super().__init__(settings, vectors, answers)
        glove, word, node = self.words.width, settings.question_hidden, settings.object_hidden
        heads = settings.heads
        self.adapted = AdaptedWords(glove, settings.learned_words)
        self.dropout = nn.Dropout(settings.dropout)
        self.reader = BothWays(glove, word)
        self.sharpness = nn.Parameter(torch.tensor(_SHARPNESS))
        self.node_input = NodeInput(glove, BOX_FEATURES, node)
        self.from_mention = nn.Linear(KINDS * word, node, bias=False)
        self.from_predicate = nn.Linear(node, 2 * _EDGE_WIDTH)
        self.from_pair = nn.Linear(PAIR_FEATURES, 2 * _EDGE_WIDTH)
        self.self_loop = nn.Parameter(torch.randn(_EDGE_WIDTH))
        self.layers = nn.ModuleList(_Layer(word, node, heads) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(node)
        self.ask = nn.Linear(word, node)
        self.pool_logits = nn.Linear(node, heads)
        self.pool_values = nn.Linear(node, word)
        self.classifier = self.new_classifier(3 * word)
        self.label_logits = nn.Linear(node, KINDS)
        self.label_query = nn.Linear(word, glove + 1)
        # Where an explanation reads the logits of the two attentions.
        self.pooling, self.label_pooling = nn.Identity(), nn.Identity()
        self.register_buffer("answer_vectors", torch.zeros(answers, glove))

    def count(self, train: Labelled) -> None:
        examples, like = train.examples, self.answer_vectors
        self.adapted.count(examples)
        listed = examples.answers.texts[: self.listed].to_pylist()
        words = examples.lexicon.vocabulary.encode(listed, keep_unknown=False)
        means = self.words.labels(on_device(words.values, like), on_device(words.ptr, like))
        self.answer_vectors.copy_(normalize(means.detach()))

    def _nearness(
        self, nodes: Tensor, summaries: Tensor, directions: Tensor, layout: Layout
    ) -> Tensor:
        """[questions, answers]: each answer's cosine with the label that is attended to."""
        question = on_device(owners(layout.row_ptr), nodes)
        query, scale = self.label_query(summaries).split([directions.shape[1], 1], 1)
        vectors = directions.index_select(0, on_device(layout.row_label, nodes))
        cells = on_device(layout.row_node * KINDS + layout.row_kind, nodes)
        logits = 3 * self.label_logits(nodes).flatten().index_select(0, cells)
        logits = logits + 3 * (vectors * query.index_select(0, question)).sum(1)
        read = attend(self.label_pooling(logits[:, None]), vectors, question, len(summaries))
        nearness: Tensor = 2 * _SHARPNESS * scale.sigmoid() * read @ self.answer_vectors.T
        return nearness

    def _mentions(
        self, text: Text, layout: Layout, glove: Tensor, directions: Tensor, words: Tensor
    ) -> Tensor:
        """[rows, word width]: the states of the words that resemble each row's label."""
        count, question = len(text.questions), owners(layout.row_ptr)
        sentences = Sentences.of(text.questions.ptr, glove)
        cosines = directions @ normalize(glove).T
        distinct = on_device(np.append(np.zeros(count, int), text.questions.values), glove)
        of_row = on_device(question, glove)
        columns = sentences.pad(distinct).index_select(0, of_row)
        cosine = cosines.detach()[on_device(layout.row_label, glove)[:, None], columns]
        cosine[:, 0] = _UNRELATED
        absent = ~sentences.present.index_select(0, of_row)
        weights = (self.sharpness * cosine).masked_fill(absent, -torch.inf).softmax(1)
        return nn.functional.embedding_bag(
            sentences.table.index_select(0, of_row)[:, 1:],
            words,
            mode="sum",
            per_sample_weights=weights[:, 1:].float(),
        )

    def forward(self, examples: Examples, selection: Selection) -> Tensor:
        graphs, count = examples.graph_batch(selection), len(selection.questions)
        text = Text.of(examples, selection, graphs)
        glove, adapted = self.adapted(text, self.words)

        def index(values: Ints) -> Tensor:
            return on_device(values, glove)

        asked = self.dropout(adapted.index_select(0, index(text.questions.values)))
        states = 2 * self.reader(asked, text.questions.ptr)
        summaries, words = states[:count], states[count:]

        shared, object_nodes = lay_out(graphs, len(selection.images))
        boxes, pairs = geometry(graphs.parts, self.settings.boxes, self.device)
        labels = self.dropout(label_means(adapted, text.labels))
        nodes = self.node_input(labels, boxes, shared, object_nodes)

        layout, copied_nodes, copied_edges = copy_per_question(shared, selection)
        directions = normalize(label_means(glove, text.labels))
        mentions = self._mentions(text, layout, glove, directions, states)
        slots = index(layout.row_node * KINDS + layout.row_kind)
        mentions = sum_by(mentions, slots, KINDS * len(copied_nodes)).view(len(copied_nodes), -1)
        nodes = nodes.index_select(0, index(copied_nodes)) + self.from_mention(2 * mentions)

        subjects, objects, predicates = layout.edge_nodes
        edges = self.from_predicate(nodes).index_select(0, index(predicates))
        edges = edges + self.from_pair(pairs).index_select(0, index(copied_edges))
        edges = torch.cat([*edges.chunk(2, 1), self.self_loop.expand(len(nodes), -1)])
        loops, node_question = np.arange(len(nodes)), owners(layout.node_ptr)
        ends = [
            np.concatenate([subjects, objects, loops]),
            np.concatenate([objects, subjects, loops]),
        ]
        questions = [owners(text.questions.ptr), node_question, node_question[ends[0]]]
        edge_index, of = index(np.stack(ends)), list(map(index, questions))
        for layer in self.layers:
            nodes = layer(nodes, edges, edge_index, words, of, count)

        nodes = self.norm(nodes)
        logits = self.pool_logits(nodes * (1 + self.ask(summaries).index_select(0, of[1])))
        read = attend(self.pooling(2 * logits), self.pool_values(nodes), of[1], count)
        outputs: Tensor = self.classifier(torch.cat([read, summaries, read * summaries], 1))
        if self.listed:
            return outputs + self._nearness(nodes, summaries, directions, layout)
        return outputs
