"""What a person gives with a question, checked. Nothing here waits for torch to load."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from dmgnn.datasets.records import optional, question_words, text, texts
from dmgnn.datasets.user_files import scene_row, scene_rows
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row

log = logging.getLogger(__name__)


def checked_question(question: Any) -> str:
    try:
        question_words(asked := text(question))
    except ValueError as error:
        raise DmgnnError(f"the question: {error}") from error
    return asked


def checked_choices(choices: Any) -> list[str]:
    try:
        listed = optional(texts, list(choices) if isinstance(choices, tuple) else choices)
    except ValueError as error:
        raise DmgnnError(f"the choices: {error}") from error
    if not (listed and any(listed)):
        raise DmgnnError("this model picks among choices: give some with the question")
    return listed


def file_scenes(path: Path, wanted: set[str] | None = None) -> Iterable[Row]:
    """Says at the end what it repaired."""
    repairs = Counter[str]()
    yield from scene_rows(path, repairs, wanted)
    for repair, count in repairs.items():
        log.warning(f"{path}: {count:,} {repair}")


def scene_in_file(path: Path, image_id: str | None) -> Row:
    """The whole file is read, so that a repeated id or a cut is noticed."""
    found = list(islice(file_scenes(path, None if image_id is None else {image_id.strip()}), 2))
    if not found:
        raise DmgnnError(f"{path} has no graph of image {image_id!r}")
    if len(found) > 1:
        raise DmgnnError(
            f"{path} holds several graphs: give an image id, such as {found[0]['image_id']!r}"
        )
    return found[0]


def scene_from(graph: Any, image_id: str | int | None) -> Row:
    """From a file's name or from a graph in memory."""
    if isinstance(graph, str | Path):
        return scene_in_file(Path(graph).expanduser(), None if image_id is None else str(image_id))
    if image_id is not None:
        raise DmgnnError("image_id picks from a file; in memory, give that image's graph alone")
    return scene_row(graph)
