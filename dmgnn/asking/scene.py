"""One image's graph as people read it, with its parts in the order of a model's attention."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from dmgnn.graphs.dual import DualGraphs
from dmgnn.models.explaining.shares import Floats


class Scene(NamedTuple):
    names: list[str]
    boxes: Floats  # [objects, 4]: corners as shares of the picture; NaN where there is none
    attributes: list[tuple[int, str]]
    relations: list[tuple[int, str, int]]
    context: tuple[str, ...] = ()  # its location and weather


def numbered(names: list[str]) -> list[str]:
    """Tells apart the objects that share a name."""
    total, seen = Counter(names), Counter[str]()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(f"{name} {seen[name]}" if total[name] > 1 else name)
    return labels


def scene_of(graph: DualGraphs) -> Scene:
    """`graph` holds one image."""
    (nodes,), (owned,) = graph.object_graph.to_pylist(), graph.attributes.to_pylist()
    boxes = nodes["boxes"] or [np.nan] * 4 * len(nodes["names"])  # format version 1 has none
    return Scene(
        numbered(nodes["names"]),
        np.array(boxes, float).reshape(-1, 4),
        list(zip(owned["objects"], owned["attributes"], strict=True)),
        list(zip(nodes["subjects"], nodes["predicates"], nodes["objects"], strict=True)),
        tuple(nodes["context"] or ()),
    )


def part_labels(scene: Scene) -> tuple[list[str], ...]:
    """A text for each share of an `Attention`."""
    names = scene.names
    return (
        names,
        [f"{names[owner]}: {text}" for owner, text in scene.attributes],
        [f"{names[a]} → {text} → {names[b]}" for a, text, b in scene.relations],
        [f"scene: {text}" for text in scene.context],
    )


def per_object(scene: Scene, owned: Floats) -> Floats:
    """The sum of each object's values, from a value for each attribute."""
    owners = np.array([owner for owner, _ in scene.attributes], dtype=int)
    return np.bincount(owners, owned, len(scene.names)).astype(float)
