"""A request's rows, each a graph and a question, to their answers."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pyarrow as pa

from dmgnn.asking.asker import Asker
from dmgnn.datasets.user_files import graph_tables, scene_row
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row


def _plain(value: Any) -> Any:
    """Parquet and pandas hand over lists as arrays."""
    return value.tolist() if isinstance(value, np.ndarray) else value


def _scene(graph: Any) -> Row:
    try:
        return scene_row(json.loads(graph) if isinstance(graph, str) else _plain(graph))
    except json.JSONDecodeError as error:
        raise DmgnnError(f"scene_graph is text, but not JSON: {error}") from error


def answer_rows(asker: Asker, rows: list[Row]) -> pa.Table:
    """A graph that several rows repeat is read and encoded once."""
    if not rows:
        raise DmgnnError("the request has no rows")
    scenes: dict[str, Row] = {}
    questions = []
    for number, row in enumerate(rows, 1):
        try:
            if (key := repr(_plain(row["scene_graph"]))) not in scenes:
                scenes[key] = _scene(row["scene_graph"]) | {"image_id": f"in row {number}"}
            fields = asker.question_fields(row["question"], _plain(row.get("choices")))
        except DmgnnError as error:
            raise DmgnnError(f"row {number}: {error}") from error
        questions.append({"question_id": number, "image_id": scenes[key]["image_id"], **fields})
    answers = asker.predict(graph_tables(scenes.values()), pa.Table.from_pylist(questions))
    return answers.drop_columns("question_id")
