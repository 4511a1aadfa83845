"""The job that makes a dataset's scene table from the detections in its pictures."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from dmgnn.datasets.writing import write_scenes
from dmgnn.generation.detections import read_detections
from dmgnn.generation.generator import Generator


def ingest_scenes(generator: Path, detections: list[Path], table: Path, report: Path) -> None:
    rows = Generator.load(generator).scenes(read_detections(detections))
    write_scenes(table, report, rows, detections, Counter())
