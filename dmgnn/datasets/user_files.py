"""A pair of JSON files in GQA's layouts, read into memory for prediction or a benchmark."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from dmgnn.datasets import gqa
from dmgnn.errors import DmgnnError
from dmgnn.graphs.dual import DualGraphs, dual_graphs
from dmgnn.parquet import row_batches, schema


class Source(NamedTuple):
    name: str  # for messages
    records: gqa.Records


class Inputs(NamedTuple):
    graphs: DualGraphs  # only of the images that are asked about
    questions: pa.Table
    repairs: Counter[str]


def _unique(source: Source, kind: str) -> Iterator[tuple[str, Any]]:
    seen = set()
    for key, record in source.records:
        if key.strip() in seen:
            raise DmgnnError(f"{source.name}: {kind} {key!r} occurs more than once")
        seen.add(key.strip())
        yield key, record


def read_inputs(scenes: Source, questions: Source, multiple_choice: bool = False) -> Inputs:
    rows = gqa.question_rows(_unique(questions, "question"), questions.name, multiple_choice)
    asked = pa.Table.from_batches(row_batches("questions", rows, 16384), schema("questions"))
    wanted = set(asked["image_id"].unique().to_pylist())
    records = (pair for pair in _unique(scenes, "image") if pair[0].strip() in wanted)
    repairs: Counter[str] = Counter()
    batches = row_batches("scenes", gqa.scene_rows(records, scenes.name, repairs), 1024)
    parts = [dual_graphs(batch) for batch in batches]
    if not parts:
        raise DmgnnError(
            f"{scenes.name} has none of the images that {questions.name} asks about, "
            f"such as {asked['image_id'][0].as_py()!r}"
        )
    return Inputs(DualGraphs(*map(pa.concat_tables, zip(*parts, strict=True))), asked, repairs)
