import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from dmgnn.errors import DmgnnError
from dmgnn.parquet import read_table
from tests.archives import prepare, small_dataset
from tests.scenes import AWKWARD, defined_messages, real_scenes, relation_ends, scene, store_of


def test_plain_polars_reads_the_graphs_as_defined(tmp_path):
    dataset = small_dataset()
    dataset["scenes"]["train"] |= AWKWARD
    records = dataset["scenes"]["train"] | dataset["scenes"]["val"]
    paths = prepare(tmp_path, dataset)
    for path in (*paths.graphs, paths.embeddings):
        assert pl.read_parquet_metadata(path)["dmgnn.format_version"] == "2"
    tables = [pl.read_parquet(path).to_dicts() for path in paths.graphs]
    for (image, record), objects, relations, attributes in zip(
        records.items(), *tables, strict=True
    ):
        entries, ends = list(record["objects"].values()), relation_ends([record])
        corners = [(e["x"], e["y"], e["x"] + e["w"], e["y"] + e["h"]) for e in entries]
        assert objects == {
            "image_id": image,
            "names": [entry["name"] for entry in entries],
            "subjects": [subject for subject, _ in ends],
            "predicates": [edge["name"] for entry in entries for edge in entry["relations"]],
            "objects": [target for _, target in ends],
            "boxes": pytest.approx([value / 200 for box in corners for value in box]),
            "context": [],
        }
        assert relations == {
            "image_id": image,
            "incident": [[k for k, p in enumerate(ends) if n in p] for n in range(len(entries))],
            "messages": sum(side.shape[1] for side in defined_messages([record], "relation_graph")),
        }
        assert list(zip(attributes["objects"], attributes["attributes"], strict=True)) == [
            (n, attribute) for n, entry in enumerate(entries) for attribute in entry["attributes"]
        ]


def test_boxes_are_clipped_to_the_picture_or_scaled_by_their_extent():
    entries = {
        "a": {"name": "a", "x": -10, "y": 10, "w": 60, "h": 390},
        "b": {"name": "b", "x": 50, "y": 0, "w": 150, "h": 0},
        "c": {"name": "c", "x": 50},
    }
    sized = {"objects": entries, "width": 100, "height": 100, "location": "indoors"}
    store = store_of([sized, {"objects": entries, "width": 0}])
    expected = [[0, 0.1, 0.5, 1], [0.5, 0, 1, 0], [np.nan] * 4]
    expected += [[0, 0.025, 0.25, 1], [0.25, 0, 1, 0], [np.nan] * 4]
    np.testing.assert_allclose(store.boxes, expected, atol=1e-6)
    assert store.context.lengths.tolist() == [1, 0]


def test_no_real_graph_is_truncated():
    store = store_of(real_scenes())
    assert len(store.names) == sum(len(record["objects"]) for record in real_scenes().values())
    assert len(store.predicates) == len(relation_ends(real_scenes().values()))


def test_a_graph_past_the_limit_is_refused():
    with pytest.raises(DmgnnError, match="image 'huge' has 17,994,000 messages"):
        store_of({"huge": scene(2, [(0, 1)] * 3000)})


def test_another_format_version_is_refused(tmp_path):
    table = pl.DataFrame({"image_id": ["1"]}).to_arrow()
    pq.write_table(table.replace_schema_metadata({"dmgnn.format_version": "3"}), tmp_path / "t")
    with pytest.raises(DmgnnError, match="format version 3"):
        read_table(tmp_path / "t")
