"""What a released version stored must keep opening, with the same answers."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dmgnn.evaluation.predict import predict_val
from dmgnn.graphs.dual import DualGraphs
from dmgnn.parquet import read_table, schema


@pytest.mark.parametrize("version", ["v1"])
def test_a_released_format_gives_its_answers(version, tmp_path):
    stored = Path(__file__).parent / version
    for name in ("scenes", "questions", "images", "embeddings", *DualGraphs._fields):
        assert read_table(stored / f"{name}.parquet").schema.equals(schema(name))
    graphs = [stored / f"{name}.parquet" for name in DualGraphs._fields]
    tables = (graphs, stored / "questions.parquet", stored / "images.parquet")
    predict_val(stored / "model", *tables, "cpu", "auto", tmp_path / "found", tmp_path / "overlap")
    expected = pl.read_parquet(stored / "predictions.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "found"), expected, rel_tol=1e-4)
