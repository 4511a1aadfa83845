import json

import pytest
from PIL import Image

from dmgnn.errors import DmgnnError
from dmgnn.generation.motifs_output import ingest_scenes, resized
from dmgnn.parquet import read_table
from tests.archives import write_zip

INFO = {
    "idx_to_files": ["/data/vg/007.jpg", "C:\\vg\\12.jpg"],
    "ind_to_classes": ["__background__", "man", "Horse", "hat"],
    "ind_to_predicates": ["__background__", "riding", "near"],
}
RIDER = {
    "bbox": [[0, 0, 8, 8], [80, 60, 400, 300], [0, 300, 800, 600], [0, 0, 1, 1]],
    "bbox_labels": [3, 1, 2, 0],
    "bbox_scores": [0.1, 0.9, 0.8, 0.99],
    "rel_pairs": [[0, 1], [2, 1], [1, 2]],
    "rel_labels": [2, 2, 1],
    "rel_scores": [0.99, 0.3, 0.6],
    "rel_all_scores": [[0.0, 0.0, 1.0]] * 3,
}
ALONE = {"bbox": [[0, 0, 5, 5]], "bbox_labels": [1], "bbox_scores": [0.5]}
ALONE |= {"rel_pairs": [[0, 0]], "rel_labels": [1], "rel_scores": [1.0]}


def imported(folder, predictions, pictures=(), info=INFO):
    files = folder / "custom_prediction.json", folder / "custom_data_info.json"
    files[0].write_text(predictions if isinstance(predictions, str) else json.dumps(predictions))
    files[1].write_text(json.dumps(info))
    sizes = {"image_data.json": [{"image_id": "007", "width": 400, "height": 300}]}
    table, report = folder / "scenes.parquet", folder / "scenes.json"
    vg_sizes = write_zip(folder / "sizes.zip", sizes)
    ingest_scenes([files[0]], [files[1]], list(pictures), 2, 1, table, report, vg_sizes)
    return {row["image_id"]: row for row in read_table(table).to_pylist()}


def test_graphs_are_matched_by_file_name_rescaled_and_pruned(tmp_path):
    scenes = imported(tmp_path, {"1": ALONE, "0": RIDER})
    boxes = [(o["name"], o["x"], o["y"], o["w"], o["h"]) for o in scenes["007"]["objects"]]
    assert boxes == [("man", 40, 30, 160, 120), ("horse", 0, 150, 400, 150)]
    assert scenes["007"]["relations"] == [{"subject": 0, "predicate": "riding", "object": 1}]
    assert (scenes["12"]["relations"], scenes["12"]["width"]) == ([], None)
    assert list(json.loads((tmp_path / "scenes.json").read_text())["repairs"].values()) == [1]


def test_a_pictures_own_size_wins(tmp_path):
    Image.new("RGB", (80, 60)).save(tmp_path / "007.jpg")
    scene = imported(tmp_path, {"0": RIDER}, [str(tmp_path)])["007"]
    assert (scene["width"], scene["objects"][0]["w"]) == (80, 32)


@pytest.mark.parametrize(
    ("size", "seen"),
    [((500, 375), (800, 600)), ((333, 500), (600, 900)), ((1000, 250), (1000, 250))],
)
def test_the_short_side_is_600_unless_the_long_one_would_pass_1000(size, seen):
    assert resized(*size) == seen


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ({"2": RIDER}, "picture '2': there is no file number 2"),
        ({"0": RIDER | {"bbox_labels": [3, 9, 2, 0]}}, "no class number 9"),
        ({"0": RIDER | {"bbox_scores": [1]}}, "picture '0'"),
        ({"0": {"bbox": []}}, "lacks the field 'bbox_labels'"),
        (json.dumps({"1": ALONE, "0": RIDER})[:-9], "not whole UTF-8 JSON after record '1'"),
    ],
)
def test_bad_output_names_the_record(tmp_path, predictions, cause):
    with pytest.raises(DmgnnError, match=cause):
        imported(tmp_path, predictions)
    assert not (tmp_path / "scenes.parquet").exists()
