"""A user's graphs and questions, in any supported layout, for a model that is trained already."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from dmgnn.datasets.own.questions import IDS_MADE, QuestionReader, question_table
from dmgnn.datasets.own.scenes import GraphReader, graph_row
from dmgnn.graphs.dual import DualGraphs, dual_graphs
from dmgnn.parquet import Row, row_batches, schema


class Inputs(NamedTuple):
    graphs: DualGraphs  # only of the images that are asked about
    questions: pa.Table
    repairs: Counter[str]  # of the graphs
    has_made_ids: bool


def scene_rows(
    path: Path, repairs: Counter[str], wanted: Collection[str] | None = None
) -> Iterator[Row]:
    """Rows of the scene table. Only the `wanted` images are converted."""
    return GraphReader(repairs, wanted).rows(path)


def scene_row(graph: Any) -> Row:
    """Of a record of GQA or Visual Genome, or a list of triples as tuples or dicts."""
    return graph_row("the graph", "graph", graph, Counter())


def graph_tables(rows: Iterable[Row]) -> DualGraphs:
    parts = [dual_graphs(batch) for batch in row_batches("scenes", rows, 1024)]
    if not parts:
        return DualGraphs(*(schema(name).empty_table() for name in DualGraphs._fields))
    return DualGraphs(*map(pa.concat_tables, zip(*parts, strict=True)))


def read_inputs(scenes: Path, questions: Path, multiple_choice: bool = False) -> Inputs:
    asked = QuestionReader(multiple_choice)
    table = question_table(asked.rows(questions))
    graphs = GraphReader(Counter(), asked.image_ids)
    tables = graph_tables(graphs.rows(scenes))
    asked.require_images(graphs.files, str(scenes))
    return Inputs(tables, table, graphs.repairs, IDS_MADE in asked.repairs)
