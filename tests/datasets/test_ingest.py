import json
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dmgnn.datasets.ingest import ingest_questions, ingest_scenes
from dmgnn.datasets.sources import GQA_SCENES
from dmgnn.errors import DmgnnError
from tests.archives import prepare, small_dataset, write_zip
from tests.scenes import real_data, real_scenes, scene


def scenes_table(folder, content):
    archive = write_zip(folder / "in.zip", {"any folder/g.json": content})
    ingest_scenes(archive, {"val": "g.json"}, folder / "out.parquet", folder / "report.json")
    return pl.read_parquet(folder / "out.parquet")


def questions_table(folder, content):
    sets = [{"extra": None, "members": {"val": "q.json"}}]
    archive = write_zip(folder / "in.zip", {"q.json": content})
    ingest_questions([archive], sets, folder / "out.parquet", folder / "report.json")
    return pl.read_parquet(folder / "out.parquet")


def test_the_real_slice_arrives_whole(tmp_path):
    archive, table = real_data("gqa/sceneGraphs.zip"), tmp_path / "scenes.parquet"
    ingest_scenes(archive, {"val": GQA_SCENES.members["val"]}, table, tmp_path / "report.json")
    rows = pl.read_parquet(table).to_dicts()
    assert [row["image_id"] for row in rows] == list(real_scenes())
    for row in rows:
        source = real_scenes()[row["image_id"]]
        ids = [entry["id"] for entry in row["objects"]]
        assert (row["location"], row["weather"]) == (source.get("location"), source.get("weather"))
        assert [(o["name"], o["x"], o["h"], set(o["attributes"])) for o in row["objects"]] == [
            (o["name"].lower(), o["x"], o["h"], set(o["attributes"]))
            for o in source["objects"].values()
        ]
        assert [
            (ids[r["subject"]], r["predicate"], ids[r["object"]]) for r in row["relations"]
        ] == [
            (key, r["name"], r["object"])
            for key, entry in source["objects"].items()
            for r in entry["relations"]
        ]


def test_repairs_are_counted(tmp_path):
    relations = [{"name": "ON", "object": 2}, {"name": "on", "object": "9"}]
    objects = {
        "1": {"name": " Tennis  ball", "attributes": ["red", "red"], "relations": relations},
        "2": {"name": "table"},
    }
    (row,) = scenes_table(tmp_path, {"007": {"objects": objects}}).to_dicts()
    assert row["image_id"] == "007"
    assert [(o["name"], o["attributes"]) for o in row["objects"]] == [
        ("tennis ball", ["red"]),
        ("table", []),
    ]
    assert row["relations"] == [{"subject": 0, "predicate": "on", "object": 1}]
    assert json.loads((tmp_path / "report.json").read_text())["repairs"] == {
        "labels lower-cased or trimmed": 2,
        "relations to a missing object dropped": 1,
        "repeated attributes dropped": 1,
    }


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    texts=st.lists(st.text(max_size=12), min_size=1, max_size=5),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    escaped=st.booleans(),
)
def test_text_survives_however_it_is_saved(tmp_path_factory, texts, encoding, newline, escaped):
    records = {
        f"0{n}": {"imageId": n, "question": f"Is {text}?", "answer": 2}
        for n, text in enumerate(texts)
    }
    saved = json.dumps(records, indent=1, ensure_ascii=escaped).replace("\n", newline)
    table = questions_table(tmp_path_factory.mktemp("saved"), saved.encode(encoding))
    assert table.select("question_id", "image_id", "question", "answer").rows() == [
        (f"0{n}", str(n), f"Is {text}?", "2") for n, text in enumerate(texts)
    ]


GOOD = json.dumps(scene(2, [(0, 1)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{{"1": {GOOD}, "2": {GOOD[:40]}', "not whole UTF-8 JSON after record '1'"),
        (f'{{"1": {GOOD}}}'.encode("utf-16"), "not whole UTF-8 JSON"),
        (f'{{"1": {GOOD}, "1": {GOOD}}}', "image_id '1' occurs more than once"),
        (f"[{GOOD}]", "keyed by id"),
        ({"1": {"width": 3}}, "image '1' lacks the field 'objects'"),
        ({"1": {"objects": [1]}}, "image '1' is not in GQA's layout"),
        ({"1": {"objects": {"a": {"name": None}}}}, "image '1': expected text"),
        ({"1": {"objects": {"a": {"name": "a", "attributes": "red"}}}}, "should be a list"),
        ('{"1": {"objects": {"a": {"name": "x"}, "a": {"name": "y"}}}}', "'a' occurs twice"),
    ],
)
def test_bad_graphs(tmp_path, content, message):
    with pytest.raises(DmgnnError, match=message):
        scenes_table(tmp_path, content)
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


@pytest.mark.parametrize("text", ["", " ? ", "word " * 501])
def test_questions_without_words_or_past_the_limit(tmp_path, text):
    with pytest.raises(DmgnnError, match=r"question 'q': it has \d+ words"):
        questions_table(tmp_path, {"q": {"imageId": "1", "question": text}})


def test_a_damaged_archive(tmp_path):
    archive = tmp_path / "in.zip"
    with zipfile.ZipFile(archive, "w") as stored:
        stored.writestr("g.json", f'{{"1": {GOOD}}}')
    archive.write_bytes(archive.read_bytes().replace(b"200", b"300"))
    with pytest.raises(DmgnnError, match="not a whole zip archive"):
        ingest_scenes(archive, {"val": "g.json"}, tmp_path / "out", tmp_path / "report")


def test_roles_and_the_questions_left_out(tmp_path):
    dataset = small_dataset()
    ask = {"question": "What?", "answer": "dog"}
    dataset["questions"]["train"] |= {
        "a": {"imageId": "none", **ask},
        "b": {"imageId": "045", **ask},
    }
    dataset["questions"]["val"] |= {"c": {"imageId": "000", **ask}, "d": {"imageId": "none", **ask}}
    paths = prepare(tmp_path, dataset)
    roles = dict(pl.read_parquet(paths.images).rows())
    assert {image for image, role in roles.items() if role == "val"} == {
        "000",
        *dataset["scenes"]["val"],
    }
    assert 4 < list(roles.values()).count("holdout") < 16
    assert json.loads((tmp_path / "images.json").read_text())["left out"] == {
        "train questions without a graph": 1,
        "val questions without a graph": 1,
        "train questions on a val image": 7,  # "b", and the six on image 000
        "questions without an answer": 0,
    }
