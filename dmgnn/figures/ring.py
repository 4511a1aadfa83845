"""A scene graph laid out as a ring, on which labels cannot collide and no edge hides an object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dmgnn.asking.scene import Scene, per_object
from dmgnn.models.explaining.shares import Attention, Floats

Ring = dict[int, Floats]  # the place of each object that is drawn; both axes run from -1 to 1

MAX_OBJECTS = 24
_POINTS = 60


def ring(scene: Scene, attention: list[Attention]) -> Ring:
    """Objects keep their side of the picture, and their order from top to bottom on that side."""
    interest = np.zeros(len(scene.names))
    for each in attention:
        interest += each.objects + per_object(scene, each.attributes)
        for (subject, _, target), weight in zip(scene.relations, each.relations, strict=True):
            interest[[subject, target]] += weight
    across, down = np.nan_to_num(scene.boxes).reshape(-1, 2, 2).mean(axis=1).T
    shown = sorted(np.argsort(-interest, kind="stable")[:MAX_OBJECTS].tolist())
    shown.sort(key=lambda node: across[node])
    middle = (len(shown) + 1) // 2
    places = {}
    for side, nodes in ((-1, shown[:middle]), (1, shown[middle:])):
        for rank, node in enumerate(sorted(nodes, key=lambda node: down[node])):
            height = 1 - (2 * rank + 1) / len(nodes)
            places[node] = np.array([side * np.sqrt(1 - 0.85 * height**2), height])
    return places


def drawn_pairs(scene: Scene, places: Ring) -> dict[tuple[int, int], list[int]]:
    """The relations from one drawn object to another."""
    pairs: dict[tuple[int, int], list[int]] = {}
    for position, (subject, _, target) in enumerate(scene.relations):
        if subject in places and target in places:
            pairs.setdefault((subject, target), []).append(position)
    return pairs


def curve(start: Floats, end: Floats, sideways: float = 0) -> Floats:
    """Points along an edge. It bows inwards, away from the objects between its ends."""
    if start is end:  # a self-loop
        turn = np.linspace(0, 2 * np.pi, _POINTS)
        return start + np.transpose([0.07 * start[0] * (np.cos(turn) - 1), 0.06 * np.sin(turn)])
    middle, (dx, dy) = (start + end) / 2, end - start
    bow = np.sign(start[0]) * (0.2 + 0.3 * abs(dy)) if start[0] * end[0] > 0 else 0
    control = middle - (bow, 0) + sideways * np.array([-dy, dx]) / np.hypot(dx, dy)
    t = np.linspace(0, 1, _POINTS)[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end


def arrow_curve(start: Floats, end: Floats) -> Floats:
    return curve(start, end, sideways=0.12)  # so that two opposite arrows stay apart


def free_spot(points: Floats, taken: Sequence[Floats], size: Floats) -> Floats:
    """Along an edge, as near its middle as the objects and other labels of that size allow."""
    spots = [points[int(share * _POINTS)] for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)]

    def room(spot: Floats) -> float:
        return min([1, *(np.abs((spot - other) / size).max() for other in taken)])

    return max(spots, key=room)
