"""Answering with a label of the graph or a word of the question."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.graphs.answers import NO_ANSWER
from dmgnn.models.copies import KINDS, Layout
from dmgnn.models.plus.matching import Matches
from dmgnn.models.segments import sum_by
from dmgnn.ragged import Ints, Ragged, owners, padded
from dmgnn.settings import ModelSettings

_WIDTH = 32


class Pointer(nn.Module):
    def __init__(self, settings: ModelSettings, label_width: int) -> None:
        super().__init__()
        word, node = settings.question_hidden, settings.object_hidden
        self.node_norm = nn.LayerNorm(node)
        self.of_node = nn.Linear(node, KINDS)
        self.wanted = nn.Linear(word, KINDS * _WIDTH)
        self.label = nn.Sequential(
            nn.Linear(label_width, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        self.of_word = nn.Linear(word, KINDS + 1)
        self.of_repeats = nn.Linear(word, 1)

    def forward(
        self, words: Tensor, nodes: Tensor, labels: Tensor, matches: Matches, layout: Layout
    ) -> Tensor:
        """A logit for each row, then for each word.

        A row's is high if its node is the one meant, its label is of the sort asked for (a
        colour, say), and the question offers it as an option.
        """
        questions, kind = len(layout.row_ptr) - 1, layout.row_kind

        def pick(table: Tensor, rows: Ints) -> Tensor:
            return table.index_select(0, on_device(rows, table))

        meant = pick(self.of_node(self.node_norm(nodes)).flatten(), layout.row_node * KINDS + kind)
        wanted = self.wanted(words[:questions]).view(-1, _WIDTH)
        wanted = pick(wanted, owners(layout.row_ptr) * KINDS + kind)
        suits = (wanted * pick(self.label(labels), layout.row_label)).sum(1)
        offers, itself = self.of_word(words[questions:]).split([KINDS, 1], 1)
        offers = offers.flatten().index_select(0, matches.slots) * matches.weights
        offered = sum_by(offers, matches.rows, len(kind))
        # The rows of a label add up, so five chairs would otherwise outvote one table.
        repeats = on_device(np.bincount(layout.row_group)[layout.row_group], words).log()
        damping = pick(1 + self.of_repeats(words[:questions])[:, 0], owners(layout.row_ptr))
        rows = 3 * meant + 0.5 * suits + 3 * offered - damping * repeats
        return torch.cat([rows, 2 * itself[:, 0]]).float()


def by_question(logits: Tensor, rows: Ragged, words: Ragged) -> tuple[Tensor, Ints]:
    """`Pointer`'s logits as a table, with the answers; `rows` and `words` hold theirs."""
    everyone, answers = np.arange(len(rows)), np.concatenate([rows.values, words.values])
    cells = np.concatenate(
        [
            padded(rows.ptr, everyone, np.arange(len(rows.values)), -1),
            padded(words.ptr, everyone, np.arange(len(rows.values), len(answers)), -1),
        ],
        1,
    )
    table = logits.index_select(0, on_device(cells.clip(0).ravel(), logits)).view(cells.shape)
    return table, np.where(cells < 0, NO_ANSWER, answers[cells])
