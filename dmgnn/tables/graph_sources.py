"""The job that gives trained models the same questions with generated graphs for the true ones."""

from __future__ import annotations

from pathlib import Path

import polars as pl
import torch

from dmgnn.datasets.user_files import graph_tables
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.predict import predict
from dmgnn.evaluation.seeds import by_model
from dmgnn.generation.detections import read_detections
from dmgnn.generation.generator import Generator
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.store import GraphStore
from dmgnn.models.folder import Model
from dmgnn.parquet import read_table
from dmgnn.tables.formats import Section, cell, write_formats
from dmgnn.tables.layout import interval
from dmgnn.tables.rows import Row, correctness, difference

_COLUMNS = ["seeds", "ground-truth", "generated"]


def _accuracy(folder: Path, graphs: DualGraphs, asked: pl.DataFrame) -> pl.Series:
    model = Model.load(folder, torch.device("cpu"))
    questions = asked.to_arrow(compat_level=pl.CompatLevel.oldest())
    answers = predict(model, GraphStore(graphs, model.vocabulary), questions)
    return 100.0 * (pl.Series(answers["prediction"]) == asked["answer"])


def write_graph_sources(
    generator: Path,
    detections: list[Path],
    questions: Path,
    folders: list[Path],
    answers: list[Path],
    models: list[str],
    title: str,
    **paths: Path,
) -> None:
    scored = correctness(answers[:1])
    scenes = Generator.load(generator).scenes(read_detections(detections, set(scored["image_id"])))
    graphs = graph_tables(scenes)
    if not len(graphs.object_graph):
        raise DmgnnError("no image with a scored question has a picture")
    pictured = pl.col("image_id").is_in(graphs.object_graph["image_id"].to_pylist())
    asked = pl.DataFrame(read_table(questions, ["question_id", "question", "answer", "choices"]))
    asked = scored.filter(pictured).join(asked, "question_id", maintain_order="left")

    rows: list[Row] = []
    for model, own in by_model(models, folders).items():
        true = correctness(by_model(models, answers)[model]).filter(pictured)
        total = sum((_accuracy(folder, graphs, asked) for folder in own), pl.Series([0.0]))
        generated = true.with_columns(accuracy=total / len(own))
        figures = len(own), true["accuracy"].mean(), generated["accuracy"].mean()
        rows.append(
            {"model": model, **dict(zip(_COLUMNS, figures, strict=True))}
            | difference(generated, true, f"the graphs of {model}")
            | {"questions": len(asked), "images": len(graphs.object_graph), "dataset": title}
        )
    notes = [
        f"Percent right of the {len(asked):,} reported questions on the {rows[0]['images']:,} "
        "images that have a picture. Every model was trained on ground-truth graphs.",
        "The interval is a paired bootstrap over images.",
    ]
    cells = [[row["model"], *(cell(row[n]) for n in _COLUMNS), interval(row)] for row in rows]
    header = ["model", *_COLUMNS, "difference (95% interval)"]
    section = Section(f"Accuracy by source of graphs on {title}", header, cells, notes)
    write_formats(rows, [section], paths)
