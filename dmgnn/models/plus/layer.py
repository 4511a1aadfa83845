"""One round of reasoning: words inform nodes, nodes their neighbours, and nodes the words."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dmgnn.models.copies import KINDS
from dmgnn.models.plus.matching import Matches
from dmgnn.models.reading import Sentences
from dmgnn.models.segments import attend, sum_by
from dmgnn.settings import ModelSettings

HOP_HEADS = 4  # in each direction
_HOP_WIDTH = 4  # per head
_EVIDENCE = 8  # the width of what passes through a predicate or a shared label
_TOLD = 32  # the width of what a word tells a node, and a node a word
_POOL_HEADS = 4
_POOL_WIDTH = 16  # per head


def _log1p(values: Tensor) -> Tensor:
    """torch's own takes three times as long on a CPU, for a precision near 0 that is not needed."""
    return (1 + values.float()).log()


class Wiring(NamedTuple):
    """What is fixed for a batch of questions, each with its own copy of its graph."""

    sentences: Sentences
    matches: Matches
    node_question: Tensor  # [nodes]
    # Each relation both ways round, into [nodes * 2]: a node has a slot for each direction.
    senders: Tensor  # [relations * 2]
    receivers: Tensor
    predicates: Tensor
    relations: Tensor  # [relations * 2] into the images' [relations * 2]
    edge_nodes: Tensor  # [3, relations]: subject, object and predicate
    named: Tensor  # [nodes, 1]: how well the question matches the node's name
    row_node: Tensor
    row_label: Tensor
    row_group: Tensor  # the same for the rows of one question that have one label


def feed_forward(width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(True), nn.Linear(2 * width, width)
    )


class Hop(nn.Module):
    """Messages along relations, let through as far as the question asks for their predicate."""

    def __init__(self, width: int, relation_width: int) -> None:
        super().__init__()
        messages = 2 * HOP_HEADS * _HOP_WIDTH
        self.send = nn.Linear(width, messages)
        self.asked = nn.Linear(width, 2 * HOP_HEADS)
        self.relation = nn.Linear(relation_width, 2 * HOP_HEADS)
        self.gate = nn.Sigmoid()  # a module, so that an explanation can watch it
        self.ends = nn.Linear(width, 2 * _EVIDENCE)
        self.receive = nn.Linear(messages + _EVIDENCE, width)

    def forward(self, nodes: Tensor, relations: Tensor, wiring: Wiring) -> Tensor:
        asked = self.asked(nodes).view(-1, HOP_HEADS).index_select(0, wiring.predicates)
        fixed = self.relation(relations).view(-1, HOP_HEADS).index_select(0, wiring.relations)
        gates = self.gate(2 * asked + fixed - 2)
        sent = self.send(nodes).relu().view(-1, _HOP_WIDTH * HOP_HEADS)
        messages = sent.index_select(0, wiring.senders) * gates.repeat(1, _HOP_WIDTH)
        # The logarithm makes one fitting neighbour count nearly as much as several.
        heard = sum_by(messages.float(), wiring.receivers, len(sent)).view(len(nodes), -1)
        # A predicate learns whether it holds between the two objects that are asked about.
        subjects, objects, predicates = wiring.edge_nodes
        first, second = self.ends(nodes).relu().chunk(2, 1)
        held = first.index_select(0, subjects) * second.index_select(0, objects)
        evidence = sum_by(held.float(), predicates, len(nodes))
        received: Tensor = self.receive(_log1p(torch.cat([heard, evidence], 1)))
        return received


class Sharing(nn.Module):
    """Messages between objects that have a label in common, as two of one colour do."""

    def __init__(self, width: int, label_width: int) -> None:
        super().__init__()
        self.send = nn.Linear(width, _EVIDENCE)
        self.sort = nn.Linear(label_width, _EVIDENCE)
        self.receive = nn.Linear(_EVIDENCE, width, bias=False)

    def forward(self, nodes: Tensor, labels: Tensor, wiring: Wiring) -> Tensor:
        # Only objects that the question names speak; found unaided, that takes many epochs.
        sent = (self.send(nodes).sigmoid() * wiring.named).index_select(0, wiring.row_node)
        totals = sum_by(sent, wiring.row_group, len(sent))
        from_others = (totals.index_select(0, wiring.row_group) - sent).relu()
        heard = from_others * self.sort(labels).sigmoid().index_select(0, wiring.row_label)
        received: Tensor = self.receive(4 * _log1p(sum_by(heard, wiring.row_node, len(nodes))))
        return received


class WordAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.inward = nn.Linear(width, 3 * width)
        self.outward = nn.Linear(width, width)

    def forward(self, words: Tensor, sentences: Sentences) -> Tensor:
        table = sentences.pad(self.inward(self.norm(words)))
        queries, keys, values = table.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        read = scaled_dot_product_attention(queries, keys, values, sentences.present[:, None, None])
        result: Tensor = self.outward(sentences.unpad(read.transpose(1, 2).flatten(2)))
        return result


class Layer(nn.Module):
    def __init__(self, settings: ModelSettings, relation_width: int, label_width: int) -> None:
        super().__init__()
        word, node = settings.question_hidden, settings.object_hidden
        self.word_norm, self.node_norm = nn.LayerNorm(word), nn.LayerNorm(node)
        self.word_says = nn.Linear(word, KINDS * _TOLD)
        self.node_hears = nn.Linear(_TOLD, node, bias=False)
        self.announce = nn.Linear(word, node)
        self.hop_norm = nn.LayerNorm(node, elementwise_affine=False)
        self.hop = Hop(node, relation_width) if settings.hops else None
        self.sharing = Sharing(node, label_width) if settings.hops else None
        self.node_update = feed_forward(node)
        self.node_says = nn.Linear(node, _TOLD)
        self.word_hears = nn.Linear(KINDS * _TOLD, word, bias=False)
        self.pool_logits = nn.Linear(node, _POOL_HEADS)
        self.pooling = nn.Identity()  # where an explanation reads the attention's logits
        self.pool_values = nn.Linear(node, _POOL_HEADS * _POOL_WIDTH)
        self.pooled = nn.Linear(_POOL_HEADS * _POOL_WIDTH, word)
        self.attention = WordAttention(word, settings.heads)
        self.word_update = feed_forward(word)

    def forward(
        self, words: Tensor, nodes: Tensor, relations: Tensor, labels: Tensor, wiring: Wiring
    ) -> tuple[Tensor, Tensor]:
        """`words` begins with a summary for each question."""
        questions, matches = len(wiring.sentences.table), wiring.matches
        summaries, spoken = self.word_norm(words).split([questions, len(words) - questions])
        heard = matches.to_nodes.times(self.word_says(spoken).view(-1, _TOLD))
        announced = self.announce(summaries).index_select(0, wiring.node_question)
        nodes = nodes + self.node_hears(2 * heard) + announced
        if self.hop is not None and self.sharing is not None:
            normed = self.hop_norm(nodes)
            nodes = (
                nodes + self.hop(normed, relations, wiring) + self.sharing(normed, labels, wiring)
            )
        nodes = nodes + self.node_update(nodes)

        normed = self.node_norm(nodes)
        heard = _log1p(matches.to_nodes.transposed().times(self.node_says(normed).relu()))
        logits, values = self.pooling(2 * self.pool_logits(normed)), self.pool_values(normed)
        pooled = attend(logits, values, wiring.node_question, questions)
        news = [self.pooled(pooled), self.word_hears(2 * heard.view(len(spoken), -1))]
        words = words + torch.cat(news)
        words = words + self.attention(words, wiring.sentences)
        return words + self.word_update(words), nodes
