"""Reads a user's dataset to its end and keeps nothing, to find whatever would stop its ingest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from dmgnn.datasets.own.dataset import TOO_FEW, OwnQuestions
from dmgnn.datasets.own.scenes import GraphReader
from dmgnn.datasets.own.splits import draw
from dmgnn.datasets.roles import TRAIN, VAL
from dmgnn.errors import DmgnnError


class Findings(NamedTuple):
    reported: str  # the user's name for the split that is reported
    training_size: int  # in images; 0 if it is not known yet


def checked_graphs(files: list[Path], needs_sizes: bool) -> Collection[str]:
    """Their image ids. Boxes can be laid on a picture only with its size."""
    reader = GraphReader(Counter())
    for path in files:
        for row in reader.rows(path):
            has_boxes = any(entry["x"] is not None for entry in row["objects"])
            if needs_sizes and has_boxes and not (row["width"] and row["height"]):
                raise DmgnnError(
                    f"{path}: image {row['image_id']!r} has boxes and no `width` and `height`, "
                    "which a dataset with `pictures` needs"
                )
    return reader.files.keys()


def check_dataset(
    image_ids: Collection[str] | None, origin: str, asked: OwnQuestions | None, holdout: float
) -> Findings:
    """`image_ids` are those in `origin`, or None if that is yet to be downloaded."""
    if asked:
        if image_ids is not None:
            asked.reader.require_images(image_ids, origin)
        return Findings(asked.reported, asked.training_size())
    if image_ids is None:
        return Findings(VAL, 0)
    splits = Counter(draw(image_ids, holdout).values())
    if len(splits) < 3:
        raise DmgnnError(f"{origin}: too few images ({len(image_ids)}): {TOO_FEW}")
    return Findings(VAL, splits[TRAIN])
