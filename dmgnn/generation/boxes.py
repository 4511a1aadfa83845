"""Boxes as [..., 4] tensors: left, top, right and bottom, in shares of the picture."""

from __future__ import annotations

import torch
from torch import Tensor

BOX_FEATURES, PAIR_FEATURES = 9, 17
SAME_PLACE = 0.5  # the overlap at which two boxes are taken for one object's
_TINY = 1e-3


def sides(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=_TINY)


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _shared_area(a: Tensor, b: Tensor) -> Tensor:
    extent = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    return extent.clamp(min=0).prod(-1)


def overlaps(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union, [len(a), len(b)]."""
    shared = _shared_area(a[:, None], b[None])
    return shared / (sides(a).prod(-1)[:, None] + sides(b).prod(-1) - shared)


def box_features(boxes: Tensor) -> Tensor:
    size = sides(boxes)
    return torch.cat([4 * boxes - 2, size.log() / 2 + 1, 2 * size, size.prod(-1, True).sqrt()], -1)


def pair_features(subject: Tensor, target: Tensor) -> Tensor:
    size, target_size = sides(subject), sides(target)
    shift, shared = centres(subject) - centres(target), _shared_area(subject, target)[..., None]
    area, target_area = size.prod(-1, True), target_size.prod(-1, True)
    gaps = subject[..., :2] - target[..., 2:], target[..., :2] - subject[..., 2:]
    parts = [
        4 * shift,
        (shift / target_size).tanh(),
        (size / target_size).log(),
        *((8 * gap).tanh() for gap in gaps),
        (8 * (subject - target)).tanh(),
        2 * shared / area,
        2 * shared / target_area,
        2 * shared / (area + target_area - shared),
    ]
    return torch.cat(parts, -1)


def distinct(boxes: Tensor, scores: Tensor, limits: Tensor | float, count: int) -> Tensor:
    """The best `count` boxes, without those that overlap a better one by more than their limit."""
    clashes = (overlaps(boxes, boxes) > limits).numpy()
    dropped, kept = clashes[0] & False, []
    for position in scores.argsort(descending=True, stable=True).tolist():
        if not dropped[position]:
            kept.append(position)
            dropped |= clashes[position]
    return torch.tensor(kept[:count], dtype=torch.int64)
