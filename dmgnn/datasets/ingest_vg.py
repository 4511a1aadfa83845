"""The jobs that turn Visual Genome's and Visual7W's archives into tables."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmgnn.datasets.aliases import read_aliases
from dmgnn.datasets.archives import describe, is_present
from dmgnn.datasets.ingest import question_set_rows
from dmgnn.datasets.json_stream import listed_records
from dmgnn.datasets.records import Records
from dmgnn.datasets.sources import (
    V7W_QUESTIONS,
    VG_ATTRIBUTES,
    VG_QUESTIONS,
    VG_SCENES,
    VG_SIZES,
    Archive,
)
from dmgnn.datasets.vg_questions import v7w_rows, vg_rows
from dmgnn.datasets.vg_scenes import SceneReader, read_attributes, read_sizes
from dmgnn.datasets.writing import write_report, write_rows, write_scenes
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row

log = logging.getLogger(__name__)


def _read(
    path: Path, layout: Archive, id_field: str = "image_id", under: str | None = None
) -> tuple[Records, str]:
    """The records, and their file's name for errors."""
    (member,) = layout.members.values()
    return listed_records(path, member, id_field, under), describe(path, member)


def ingest_scenes(
    archive: Path,
    sizes: Path,
    table: Path,
    report: Path,
    attributes: Path | None = None,
    aliases: list[Path] | None = None,
) -> None:
    """`aliases` are the lists of names and of predicates. The graphs get no split of their own."""
    names, predicates = map(read_aliases, aliases) if aliases else ({}, {})
    known_sizes, further = read_sizes(*_read(sizes, VG_SIZES)), {}
    if attributes and is_present(attributes):
        further = read_attributes(*_read(attributes, VG_ATTRIBUTES))
    else:
        log.warning("there is no %s: objects have only their own attributes", VG_ATTRIBUTES.file)
    reader = SceneReader(known_sizes, further, names, predicates)
    write_scenes(table, report, reader.rows(*_read(archive, VG_SCENES)), [archive], reader.repairs)


def ingest_questions(
    archive: Path,
    layout: str,
    table: Path,
    report: Path,
    archives: list[Path] | None = None,
    sets: list[dict[str, Any]] | None = None,
) -> None:
    """`layout` is vg or v7w. `archives` and `sets` are extra questions, in GQA's layout."""
    counts: Counter[str] = Counter()
    repairs: Counter[str] = Counter()

    def rows() -> Iterator[Row]:
        if layout == "vg":
            own = vg_rows(*_read(archive, VG_QUESTIONS, "id"), repairs)
        else:
            own = v7w_rows(*_read(archive, V7W_QUESTIONS, under="images"), repairs)
        for row in own:
            counts[row["split"]] += 1
            yield row
        if not counts:
            raise DmgnnError(f"{archive} has no questions")
        yield from question_set_rows(archives or [], sets or [], counts)

    write_rows(table, "questions", rows(), [archive, *(archives or [])])
    write_report(report, {"questions": counts, "repairs": repairs})
