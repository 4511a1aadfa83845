"""From a region's features to whether it is an object, its name and its attributes.

Few pictures may have graphs, so most of what the heads know comes from elsewhere: names are
GloVe vectors, a name like the detector's class is favoured, and priors count every graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from dmgnn.generation.annotations import UNLISTED, Graph
from dmgnn.generation.boxes import BOX_FEATURES, box_features
from dmgnn.generation.detector import NO_CLASS, Regions

LOOK_WIDTH = 256


class RegionBatch(NamedTuple):
    boxes: Tensor
    classes: Tensor
    scores: Tensor
    features: Tensor

    @classmethod
    def of(cls, pictures: Sequence[Regions]) -> RegionBatch:
        return cls(*(torch.cat([getattr(each, name) for each in pictures]) for name in cls._fields))

    def take(self, rows: Tensor) -> RegionBatch:
        return RegionBatch(*(part[rows] for part in self))


class Heads(nn.Module):
    name_vectors: Tensor
    class_vectors: Tensor  # the last is for NO_CLASS, and zero
    mean: Tensor
    deviation: Tensor
    name_prior: Tensor
    attribute_prior: Tensor  # log-odds, [names, attributes]

    def __init__(
        self, name_vectors: Tensor, class_vectors: Tensor, attributes: int, features: int
    ) -> None:
        super().__init__()
        names, width = name_vectors.shape
        buffers = {
            "name_vectors": name_vectors,
            "class_vectors": class_vectors,
            "mean": torch.zeros(features),
            "deviation": torch.ones(features),
            "name_prior": torch.zeros(names),
            "attribute_prior": torch.zeros(names, attributes),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value)
        self.seen = nn.Linear(features, LOOK_WIDTH)
        self.detected = nn.Linear(BOX_FEATURES + width + 3, LOOK_WIDTH)
        self.dropout = nn.Dropout(0.4)
        self.is_object = nn.Linear(LOOK_WIDTH + 3, 1)
        self.meaning = nn.Linear(LOOK_WIDTH, width, bias=False)
        self.name = nn.Linear(LOOK_WIDTH, names, bias=False)
        self.attribute = nn.Linear(LOOK_WIDTH, max(attributes, 1), bias=False)
        # How much a name gains from being near the detector's class, and from being that class.
        self.likeness = nn.Parameter(torch.tensor([4.0, 3.0]))
        for layer in (self.meaning, self.name, self.attribute):
            nn.init.zeros_(layer.weight)

    def set_priors(self, graphs: list[Graph], features: Tensor) -> None:
        sample = features[:: 1 + len(features) // 8192].float()
        self.mean.copy_(sample.mean(0))
        self.deviation.copy_(sample.std(0) + sample.std(0).mean() / 4)
        named = torch.cat([graph.names for graph in graphs]).bincount(
            minlength=len(self.name_prior)
        )
        self.name_prior.copy_((named + 1).log())
        self.name_prior[UNLISTED] = -1e4
        having = torch.zeros_like(self.attribute_prior)
        owners = torch.cat([graph.names[graph.attributes[:, 0]] for graph in graphs])
        attributes = torch.cat([graph.attributes[:, 1] for graph in graphs])
        having.index_put_((owners, attributes), torch.ones(()), accumulate=True)
        shares = (having + 10 * having.sum(0) / named.sum()) / (named[:, None] + 10)
        self.attribute_prior.copy_(shares.logit(1e-6))

    def _confidence(self, regions: RegionBatch) -> Tensor:
        scores = regions.scores
        return torch.stack([2 * scores, scores.logit(1e-3) / 3, regions.classes == NO_CLASS], 1)

    def looks(self, regions: RegionBatch) -> Tensor:
        seen = self.dropout((regions.features.float() - self.mean) / self.deviation)
        said = self.class_vectors[regions.classes] * regions.scores[:, None].sqrt()
        detected = torch.cat([box_features(regions.boxes), said, self._confidence(regions)], 1)
        # The features' many weights would otherwise learn far faster than the others.
        return self.dropout((self.seen(seen) / 4 + self.detected(detected)).relu())

    def object_logits(self, regions: RegionBatch, looks: Tensor) -> Tensor:
        return self.is_object(torch.cat([looks, 4 * self._confidence(regions)], 1))[:, 0]

    def name_logits(self, regions: RegionBatch, looks: Tensor) -> Tensor:
        cosines = normalize(self.class_vectors[regions.classes]) @ normalize(self.name_vectors).T
        like = self.likeness[0] * cosines.relu().square() + self.likeness[1] * (cosines > 0.999)
        learned = self.meaning(looks) @ self.name_vectors.T / 4 + self.name(looks)
        return learned + regions.scores[:, None].sqrt() * like + self.name_prior

    def attribute_logits(self, looks: Tensor, names: Tensor) -> Tensor:
        return self.attribute(looks) + self.attribute_prior[names]
