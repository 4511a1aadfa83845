"""A user's own splits as train, holdout and val, with those that are lacking drawn by image."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from dmgnn.datasets.hashing import unit_hash
from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.datasets.vg_questions import drawn_split

TEST = "test"
SPLIT_NAMES = {
    name: split
    for split, names in {
        TRAIN: "train training",
        VAL: "val valid validation dev",
        TEST: "test testing",
    }.items()
    for name in names.split()
}


def draw(image_ids: Iterable[str], holdout: float, with_val: bool = True) -> dict[str, str]:
    """By the hash of the id, as for Visual Genome, but no split is left empty by chance."""
    ranked = sorted((unit_hash(image_id), image_id) for image_id in image_ids)
    reported = 0
    if with_val:
        drawn = Counter(drawn_split(image_id) for _, image_id in ranked)[VAL]
        reported = min(max(drawn, 1), max(len(ranked) - 2, 0))
    below = sum(share < holdout for share, _ in ranked)
    set_aside = min(max(below, 1), max(len(ranked) - reported - 1, 0))
    splits = [HOLDOUT] * set_aside + [TRAIN] * (len(ranked) - set_aside - reported)
    return dict(zip((image_id for _, image_id in ranked), splits + [VAL] * reported, strict=True))
