"""FREQ: how often each predicate joins two names. Motifs learns a correction to it.

A pair has two outcomes, each with a softmax of its own: its side (none, left, right), and its
other predicate (none, or one). Most pairs in GQA have a side, whatever else holds between them.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dmgnn.generation.annotations import Graph
from dmgnn.graphs.dual import SIDEWAYS

_SIDE_COLUMNS = 1 + len(SIDEWAYS)
_SMOOTHING = 4.0  # pairs' worth of the broader estimate that each count starts from
_BALANCE = 0.3  # on the GQA slice's holdout, mR@50 rises by over half and R@50 falls by 2 points


def column_count(predicates: int) -> int:
    return predicates + 2


def columns_of(predicates: Tensor) -> Tensor:
    return predicates + 1 + (predicates >= len(SIDEWAYS))


def outcomes(values: Tensor) -> tuple[Tensor, Tensor]:
    """Views of the two outcomes' columns. The first column of each stands for none."""
    return values[..., :_SIDE_COLUMNS], values[..., _SIDE_COLUMNS:]


def probabilities(logits: Tensor) -> Tensor:
    """[pairs, predicates]"""
    return torch.cat([part.softmax(-1)[:, 1:] for part in outcomes(logits)], -1)


def _normalised(weights: Tensor) -> Tensor:
    return torch.cat([part / part.sum(-1, keepdim=True) for part in outcomes(weights)], -1)


def with_none(counts: Tensor, pairs: Tensor | float) -> Tensor:
    """Fills in, in place, how many of the pairs had no predicate of each outcome."""
    for part in outcomes(counts):
        part[..., 0] = (pairs - part.sum(-1)).clamp(min=0)
    return counts


class Frequencies(nn.Module):
    pairs: Tensor  # [names, names]: how many ordered pairs of objects had these names
    keys: Tensor  # ascending: (subject * names + object) * columns + column
    counts: Tensor  # of each key
    by_end: Tensor  # [2, names, columns]: shares, given the subject alone and the object alone
    overall: Tensor

    def __init__(self, **tables: Tensor) -> None:
        super().__init__()
        for name in ("pairs", "keys", "counts", "by_end", "overall"):
            self.register_buffer(name, tables[name])

    @classmethod
    def count(cls, graphs: list[Graph], names: int, predicates: int) -> Frequencies:
        columns = column_count(predicates)
        pairs = torch.zeros(names, names)
        for start in range(0, len(graphs), 4096):
            chunk = graphs[start : start + 4096]
            present = torch.stack(
                [graph.names.bincount(minlength=names) for graph in chunk]
            ).float()
            pairs += present.T @ present - present.sum(0).diag()
        ends = torch.cat([graph.names[graph.relations[:, :2]] for graph in graphs])
        column = columns_of(torch.cat([graph.relations[:, 2] for graph in graphs]))
        keys, counts = ((ends[:, 0] * names + ends[:, 1]) * columns + column).unique(
            return_counts=True
        )
        overall = with_none(column.bincount(minlength=columns).float(), pairs.sum())
        overall = _normalised(overall + 0.01)
        by_end = torch.stack(
            [(end * columns + column).bincount(minlength=names * columns) for end in ends.T]
        ).view(2, names, columns)
        by_end = with_none(by_end.float(), torch.stack([pairs.sum(1), pairs.sum(0)]))
        by_end = _normalised(by_end + 25 * _SMOOTHING * overall)
        return cls(pairs=pairs, keys=keys, counts=counts.float(), by_end=by_end, overall=overall)

    def balanced(self, chances: Tensor) -> Tensor:
        """Rare predicates gain on common ones, and a pair stays as likely to be related."""
        sides, others = chances[:, : len(SIDEWAYS)], chances[:, len(SIDEWAYS) :]
        tilted = others * outcomes(self.overall)[1][1:] ** -_BALANCE
        scale = others.sum(1, keepdim=True) / tilted.sum(1, keepdim=True).clamp(min=1e-30)
        return torch.cat([sides, scale * tilted], 1)

    def forward(self, subjects: Tensor, objects: Tensor) -> Tensor:
        """Log-probabilities, [pairs, columns], from the names of each pair."""
        columns = len(self.overall)
        first = (subjects * len(self.pairs) + objects) * columns
        start, end = (torch.searchsorted(self.keys, bound) for bound in (first, first + columns))
        sizes = end - start
        rows = torch.repeat_interleave(sizes)
        entries = torch.arange(len(rows)) + (end - sizes.cumsum(0))[rows]
        counts = torch.zeros(len(subjects), columns)
        counts[rows, self.keys[entries] % columns] = self.counts[entries]
        broader = _normalised(self.by_end[0, subjects] * self.by_end[1, objects] / self.overall)
        counts = with_none(counts, self.pairs[subjects, objects])
        return _normalised(counts + _SMOOTHING * broader).log()
