"""Boxes as features. A missing box gives zeros."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dmgnn.devices import send
from dmgnn.graphs.store import SceneParts
from dmgnn.ragged import Ints

Floats = NDArray[np.float32]

BOX_FEATURES = 14
PAIR_FEATURES = 8
_SMALLEST = 1e-4  # of a picture's area


def _centres_and_areas(boxes: Floats) -> tuple[Floats, Floats]:
    sides = boxes[:, 2:] - boxes[:, :2]
    return (boxes[:, :2] + boxes[:, 2:]) / 2, sides.prod(1, keepdims=True).clip(_SMALLEST)


def _box_features(boxes: Floats) -> Floats:
    centres, areas = _centres_and_areas(boxes)
    features = [
        4 * (boxes - 0.5),
        4 * (boxes[:, 2:] - boxes[:, :2]) - 1,
        4 * (centres - 0.5),
        2 * np.tanh(20 * (centres - 0.5)),  # which half it is in
        np.log(areas) / 2 + 2,
        4 * np.sqrt(areas) - 1,
        4 * np.abs(centres[:, :1] - 0.5) - 1,
        1 + 0 * areas,  # whether it has a box
    ]
    return np.nan_to_num(np.concatenate(features, 1))


def _pair_features(boxes: Floats, ends: Ints) -> Floats:
    """How each relation's subject lies to its object."""
    first, second = boxes[ends[0]], boxes[ends[1]]
    (centre, area), (other_centre, other_area) = map(_centres_and_areas, (first, second))
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    shared = sides.clip(0).prod(1, keepdims=True)
    offset = centre - other_centre
    features = [
        3 * offset,
        3 * np.abs(offset),
        2 * shared / area,
        2 * shared / other_area,
        np.log(area / other_area) / 3,
        np.tanh(20 * sides[:, 1:]),  # whether they are level
    ]
    return np.nan_to_num(np.concatenate(features, 1))


def geometry(parts: SceneParts, use_boxes: bool, device: torch.device) -> list[Tensor]:
    """[objects, BOX_FEATURES] and [relations, PAIR_FEATURES]."""
    boxes = parts.boxes if use_boxes else np.full_like(parts.boxes, np.nan)
    features = _box_features(boxes), _pair_features(boxes, parts.ends)
    return [send(torch.from_numpy(each), device) for each in features]
