"""The jobs that turn a user's own files into tables."""

from __future__ import annotations

import logging
from collections import Counter
from pathlib import Path

from dmgnn.datasets.own.dataset import OwnQuestions
from dmgnn.datasets.own.scenes import GraphReader
from dmgnn.datasets.writing import write_report, write_scenes
from dmgnn.parquet import write_table

log = logging.getLogger(__name__)


def ingest_scenes(files: list[Path], table: Path, report: Path) -> None:
    reader = GraphReader(Counter())
    rows = (row for path in files for row in reader.rows(path))
    write_scenes(table, report, rows, files, reader.repairs)


def ingest_questions(
    files: list[Path], splits: list[str | None], holdout: float, table: Path, report: Path
) -> None:
    asked = OwnQuestions(files, splits, holdout)
    write_questions(asked, table, report)
    for pair, count in asked.shared.items():
        log.warning(f"{pair} share {count:,} images, which count only as the latter's")


def write_questions(asked: OwnQuestions, table: Path, report: Path) -> None:
    write_table(table, "questions", asked.table)
    counts = Counter(asked.table["split"].to_pylist())
    sections = {"questions": counts, "repairs": asked.reader.repairs}
    write_report(report, sections | {"images shared between splits": asked.shared})
