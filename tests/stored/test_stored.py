"""What a released version stored must keep opening, with the same answers."""

from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from dmgnn.evaluation.predict import predict_val
from dmgnn.graphs.dual import DualGraphs
from dmgnn.parquet import open_table, read_table, schema


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_released_format_gives_its_answers(version, tmp_path):
    stored = Path(__file__).parent / version
    for name in ("scenes", "questions", "images", "embeddings", *DualGraphs._fields):
        assert read_table(stored / f"{name}.parquet").schema.equals(schema(name))
    graphs = [stored / f"{name}.parquet" for name in DualGraphs._fields]
    tables = (graphs, stored / "questions.parquet", stored / "images.parquet")
    predict_val(stored / "model", *tables, "cpu", "auto", tmp_path / "found", tmp_path / "overlap")
    expected = pl.read_parquet(stored / "predictions.parquet")
    found = pl.read_parquet(tmp_path / "found")  # also of the extra questions
    own = found.filter(pl.col("question_id").is_in(expected["question_id"].implode()))
    assert_frame_equal(own, expected, rel_tol=1e-4)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("v*/*.parquet")), ids=lambda p: p.stem
)
def test_columns_added_since_are_null_and_the_others_unchanged(path):
    stored, read = pq.read_table(path), read_table(path)
    assert read.column_names == schema(path.stem).names
    for name in read.column_names:
        expected = stored[name].to_pylist() if name in stored.column_names else [None] * len(stored)
        batches = open_table(path).iter_batches(100, [name])
        assert [value for batch in batches for value in batch[name].to_pylist()] == expected
        assert read[name].to_pylist() == expected
