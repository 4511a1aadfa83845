"""The question of the attention figure."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from dmgnn.datasets.hashing import unit_hash
from dmgnn.datasets.roles import VAL
from dmgnn.errors import DmgnnError
from dmgnn.figures.ring import MAX_OBJECTS
from dmgnn.graphs.dual import DualGraphs
from dmgnn.parquet import Row, read_table

_COLUMNS = ["question_id", "image_id", "split", "extra", "question", "answer", "is_balanced"]


def pick_question(questions: Path, graphs: DualGraphs, question_id: str | None) -> tuple[Row, str]:
    """Also returns how it was picked. The rule looks at no model, so it can flatter none."""
    sizes = pl.DataFrame(graphs.object_graph).select(
        "image_id", objects=pl.col("names").list.len(), relations=pl.col("predicates").list.len()
    )
    asked = pl.DataFrame(read_table(questions, [*_COLUMNS, "choices"])).filter(split=VAL)
    asked = asked.join(sizes, on="image_id")
    if question_id is not None:
        named = asked.filter(question_id=question_id)
        if named.is_empty():
            raise DmgnnError(
                f"figure_question: {questions} has no question {question_id!r} "
                "that is in the reported split and has a graph"
            )
        return named.row(0, named=True), "It was chosen in the config."
    own = asked.filter("is_balanced", pl.col("extra").is_null())
    legible = own.filter(pl.col("objects") <= MAX_OBJECTS, pl.col("relations") > 0)
    among = f" whose graph has a relation and at most {MAX_OBJECTS} objects" if len(legible) else ""
    candidates = legible if len(legible) else own
    first = min(candidates["question_id"], key=unit_hash)
    rule = f"Of the reported questions{among}, it is the one whose id has the lowest hash."
    return candidates.filter(question_id=first).row(0, named=True), rule
