"""The job that writes a generator's recall table, on the reported images of its dataset."""

from __future__ import annotations

from pathlib import Path

from dmgnn.datasets.roles import HOLDOUT, VAL, image_ids
from dmgnn.generation.annotations import encoded, read_graphs, with_all_predicates
from dmgnn.generation.detections import read_detections
from dmgnn.generation.generator import Generator
from dmgnn.generation.recall import measure
from dmgnn.parquet import Row
from dmgnn.tables.formats import Section, cell, write_formats

_NOTES = [
    "Percent of the ground-truth relations that are among a picture's K best; all pairs are "
    "ranked, with one predicate each.",
    "R is a mean over the images that have a relation, and mR over the predicates that occur.",
    "PredCls is given the objects. SGDet starts from the picture, and needs the right names and "
    "boxes that overlap by half.",
    "Balanced: rare predicates are favoured, as they are in the generated graphs.",
    "Scene graphs: generated, against ground-truth.",
]


def _section(title: str, rows: list[Row], notes: list[str]) -> Section:
    numbers = list(rows[0])[3:]
    cells = [
        [
            f"{row['task']}{' with left/right' * row['left_right']}: {row['model']}",
            *(cell(row[name]) for name in numbers),
        ]
        for row in rows
    ]
    return Section(title, ["", *numbers], cells, notes)


def write_recall(
    generator: Path,
    graphs: list[Path],
    images: Path,
    detections: list[Path],
    title: str,
    **paths: Path,
) -> None:
    loaded = Generator.load(generator)

    def measured(role: str) -> list[Row]:
        wanted = image_ids(images, role).to_pylist()
        tables = read_graphs(graphs, wanted)
        truth = encoded(tables, with_all_predicates(loaded.labels, tables))
        return measure(loaded, truth, {p.image_id: p for p in read_detections(detections, wanted)})

    rows = measured(VAL)
    sections = [
        _section(f"Scene graph recall on {title}", rows, _NOTES),
        _section("On the holdout", measured(HOLDOUT), ["Choose settings by these figures."]),
    ]
    about = {"dataset": title, "scene_graphs": "generated"}
    write_formats([row | about for row in rows], sections, paths)
