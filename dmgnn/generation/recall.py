"""R@K and mR@K of scene graphs: all pairs are ranked, and each has one predicate."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean

import torch
from torch import Tensor

from dmgnn.generation.annotations import Graph
from dmgnn.generation.boxes import SAME_PLACE, overlaps
from dmgnn.generation.detector import Regions
from dmgnn.generation.generator import Generator, Pairs
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.parquet import Row

KS = (20, 50, 100)
_GRAPHS_PER_BATCH = 8
# Whether each has the network, and is balanced. The first is the one that generates.
_MODELS = {
    "Motifs": (True, True),
    "FREQ": (False, False),
    "Motifs, not balanced": (True, False),
    "FREQ, balanced": (False, True),
}


class Recall:
    def __init__(self, with_sides: bool) -> None:
        self._first = 0 if with_sides else len(SIDEWAYS)
        self._by_image: list[Tensor] = []
        self._by_predicate: dict[int, list[Tensor]] = defaultdict(list)

    def add(self, truth: Tensor, pairs: Pairs, scores: Tensor, stands_for: Tensor) -> None:
        """`truth` is a graph's relations. `stands_for` is [found objects, true objects]."""
        truth = truth[truth[:, 2] >= self._first]
        if not len(truth):
            return
        found = torch.zeros(len(truth), len(KS))
        if (possible := pairs.probabilities[:, self._first :]).numel():
            chance, predicates = possible.max(1)
            ranking = chance * scores[pairs.ends].prod(1)
            best = ranking.argsort(descending=True, stable=True)[: max(KS)]
            right = (predicates[best, None] + self._first) == truth[:, 2]  # [ranks, relations]
            for end in (0, 1):
                right &= stands_for[pairs.ends[best, end]][:, truth[:, end]]
            found = torch.stack([right[:k].any(0) for k in KS], 1).float()
        self._by_image.append(found.mean(0))
        for predicate in truth[:, 2].unique().tolist():
            self._by_predicate[predicate].append(found[truth[:, 2] == predicate].mean(0))

    def figures(self) -> Row:
        """Percent. R is a mean over images; mR over the predicates that occur, of such means."""
        by_predicate = [torch.stack(images).mean(0) for images in self._by_predicate.values()]
        return {"images": len(self._by_image), "predicates": len(by_predicate)} | {
            f"{name}@{k}": 100 * fmean(each[at].item() for each in parts) if parts else None
            for name, parts in (("R", self._by_image), ("mR", by_predicate))
            for at, k in enumerate(KS)
        }


def measure(generator: Generator, graphs: list[Graph], pictures: dict[str, Regions]) -> list[Row]:
    """PredCls on all of `graphs`, and SGDet on those that have a picture."""
    recalls = {
        (task, with_sides, model): Recall(with_sides)
        for task in ("PredCls", "SGDet")
        for with_sides in (False, True)
        for model in _MODELS
    }
    cases = [
        (
            "PredCls",
            graph,
            generator.given_objects(graph, pictures.get(graph.image_id)),
            torch.ones(len(graph.names)),
            torch.eye(len(graph.names), dtype=torch.bool),
        )
        for graph in graphs
    ]
    for graph in graphs:
        if graph.image_id in pictures:
            objects, scores, _ = generator.find_objects(pictures[graph.image_id])
            in_place = overlaps(objects.boxes, graph.boxes) >= SAME_PLACE
            stands_for = in_place & (objects.names[:, None] == graph.names)
            cases.append(("SGDet", graph, objects, scores, stands_for))
    cases.sort(key=lambda case: len(case[2].names))  # less padding
    for start in range(0, len(cases), _GRAPHS_PER_BATCH):
        batch = cases[start : start + _GRAPHS_PER_BATCH]
        for model, parts in _MODELS.items():
            related = generator.relate([case[2] for case in batch], *parts)
            for (task, graph, _, scores, stands_for), pairs in zip(batch, related, strict=True):
                for with_sides in (False, True):
                    recalls[task, with_sides, model].add(graph.relations, pairs, scores, stands_for)
    return [
        {"model": model, "task": task, "left_right": with_sides, **recall.figures()}
        for (task, with_sides, model), recall in recalls.items()
    ]
