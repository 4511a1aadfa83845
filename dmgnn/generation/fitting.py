"""Training the heads and the relation network."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from dmgnn.errors import DmgnnError
from dmgnn.generation.annotations import UNLISTED, Graph
from dmgnn.generation.boxes import SAME_PLACE, overlaps
from dmgnn.generation.detector import Regions
from dmgnn.generation.frequencies import Frequencies, columns_of, outcomes, with_none
from dmgnn.generation.heads import Heads, RegionBatch
from dmgnn.generation.motifs import Batch, Motifs, Objects
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.progress import progress_bar

log = logging.getLogger(__name__)

T = TypeVar("T")

_REGIONS_PER_STEP = 256
_GRAPHS_PER_STEP = 24
_FOLDS = 5
_UNRELATED_SHARE = 0.15  # of the pairs with no predicate but a side, in each epoch
_SIDE_WEIGHT = 0.1  # nearly every pair has a side, and few have another predicate


def _optimise(
    network: nn.Module,
    steps_of_epoch: Callable[[], Sequence[T]],
    loss_of: Callable[[T], Tensor],
    epochs: int,
    rate: float,
) -> list[float]:
    """Returns each epoch's mean loss. The rate rises for a twentieth, then falls to zero."""
    title, losses = type(network).__name__.lower(), []
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == is_matrix], **own}
        for is_matrix, own in ((True, {"weight_decay": 0.1}), (False, {"weight_decay": 0}))
    ]
    optimizer = torch.optim.AdamW(groups, rate, fused=True)
    network.train()
    for epoch in range(epochs):
        steps, total = steps_of_epoch(), 0.0
        with progress_bar(f"{title} {epoch + 1}/{epochs}", " steps", len(steps)) as bar:
            for number, step in enumerate(steps):
                progress = (epoch + (number + 0.5) / len(steps)) / epochs
                for group in optimizer.param_groups:
                    group["lr"] = rate * min(20 * progress, 1 - progress)
                optimizer.zero_grad()
                (loss := loss_of(step)).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
                optimizer.step()
                total += loss.item()
                bar.update()
        if not math.isfinite(total):
            raise DmgnnError(f"the loss of the generator's {title} became {total}")
        losses.append(total / len(steps))
        log.info(f"{title} {epoch + 1}/{epochs}: loss {losses[-1]:.3f}")
    network.eval()
    return losses


class Targets(NamedTuple):
    is_object: Tensor
    names: Tensor  # UNLISTED for what is no object
    attributes: Tensor  # [regions, attributes]

    @classmethod
    def of(cls, pictures: Iterable[tuple[Regions, Graph]], attributes: int) -> Targets:
        parts = []
        for regions, graph in pictures:
            overlap, nearest = overlaps(regions.boxes, graph.boxes).max(1)
            having = torch.zeros(len(graph.names), attributes, dtype=torch.bool)
            having[*graph.attributes.T] = True
            found = overlap >= SAME_PLACE
            parts.append((found, graph.names[nearest].where(found, UNLISTED), having[nearest]))
        return cls(*map(torch.cat, zip(*parts, strict=True)))


def fit_heads(heads: Heads, regions: RegionBatch, targets: Targets, epochs: int) -> list[float]:
    def loss_of(rows: Tensor) -> Tensor:
        batch = regions.take(rows)
        looks = heads.looks(batch)
        loss = binary_cross_entropy_with_logits(
            heads.object_logits(batch, looks), targets.is_object[rows].float(), reduction="sum"
        )
        named = targets.names[rows] != UNLISTED
        batch, looks, rows = batch.take(named), looks[named], rows[named]
        loss += cross_entropy(heads.name_logits(batch, looks), targets.names[rows], reduction="sum")
        if targets.attributes.shape[1]:
            logits = heads.attribute_logits(looks, targets.names[rows])
            having = targets.attributes[rows].float()
            loss += binary_cross_entropy_with_logits(logits, having, reduction="sum")
        return loss / _REGIONS_PER_STEP

    def steps() -> Sequence[Tensor]:
        return torch.randperm(len(regions.boxes)).split(_REGIONS_PER_STEP)

    return _optimise(heads, steps, loss_of, epochs, 2e-3)


def _relation_loss(
    motifs: Motifs, frequencies: Frequencies, graphs: list[Graph], objects: list[Objects]
) -> Tensor:
    batch = Batch.of(objects)
    picture = torch.repeat_interleave(torch.tensor([len(graph.relations) for graph in graphs]))
    subject, target, predicate = torch.cat([graph.relations for graph in graphs]).T
    possible = batch.all_pairs()
    related, other = torch.zeros_like(possible), predicate >= len(SIDEWAYS)
    related[picture[other], subject[other], target[other]] = True
    chosen = related | possible & (torch.rand(possible.shape) < _UNRELATED_SHARE)
    pairs = chosen.nonzero()
    logits = motifs(batch, pairs, frequencies(*batch.names_of(pairs)))

    rows = chosen.flatten().cumsum(0).view(chosen.shape)[picture, subject, target] - 1
    kept = chosen[picture, subject, target]
    wanted = torch.zeros_like(logits)
    wanted[rows[kept], columns_of(predicate[kept])] = 1
    side_loss, other_loss = (
        cross_entropy(part, shares / shares.sum(1, keepdim=True), reduction="none")
        for part, shares in zip(outcomes(logits), outcomes(with_none(wanted, 1.0)), strict=True)
    )
    weights = torch.where(related[chosen], 1, 1 / _UNRELATED_SHARE)  # as if all were there
    return (weights * (_SIDE_WEIGHT * side_loss + other_loss)).sum() / (10 * _GRAPHS_PER_STEP)


def fit_motifs(
    motifs: Motifs, graphs: list[Graph], objects: list[Objects], predicates: int, epochs: int
) -> list[float]:
    """A graph is scored with the frequencies of other graphs: its own would give it away."""
    folds = [torch.arange(len(graphs))[fold::_FOLDS] for fold in range(min(_FOLDS, len(graphs)))]
    of_others = [
        Frequencies.count(
            [graph for at, graph in enumerate(graphs) if at % _FOLDS != fold] or graphs,
            len(motifs.name_vectors),
            predicates,
        )
        for fold in range(len(folds))
    ]
    sizes = torch.tensor([len(graph.names) for graph in graphs])

    def steps() -> list[tuple[int, list[int]]]:
        found = []
        for fold, members in enumerate(folds):  # graphs of like size together: less padding
            order = (sizes[members] * (1 + torch.rand(len(members)))).argsort()
            found += [(fold, step.tolist()) for step in members[order].split(_GRAPHS_PER_STEP)]
        return [found[at] for at in torch.randperm(len(found))]

    def loss_of(step: tuple[int, list[int]]) -> Tensor:
        fold, members = step
        own = [graphs[at] for at in members], [objects[at] for at in members]
        return _relation_loss(motifs, of_others[fold], *own)

    return _optimise(motifs, steps, loss_of, epochs, 4e-3)
