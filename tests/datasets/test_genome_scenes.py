import json
import zipfile

import pytest

from dmgnn.datasets.aliases import read_aliases
from dmgnn.datasets.ingest_vg import ingest_scenes
from dmgnn.errors import DmgnnError
from dmgnn.parquet import read_table
from tests.archives import write_genome
from tests.scenes import real_data

SIZES = [{"image_id": 1, "width": 80, "height": 60}]
ALIASES = {"object_alias.txt": "dog,dogs\n", "relationship_alias.txt": "near,by\nby,by a\n"}


def ingest(folder, graphs, further=None):
    files = {"scene_graphs.json": graphs, "image_data.json": SIZES, **ALIASES}
    paths = write_genome(folder, files | ({"attributes.json": further} if further else {}))
    ingest_scenes(
        paths["scene_graphs.json"],
        paths["image_data.json"],
        folder / "out.parquet",
        folder / "report.json",
        paths.get("attributes.json"),
        [paths[name] for name in ALIASES],
    )
    report = json.loads((folder / "report.json").read_text())
    return read_table(folder / "out.parquet").to_pylist(), report


def relation(subject, predicate, target):
    return {"subject_id": subject, "predicate": predicate, "object_id": target}


def test_each_quirk_is_repaired_and_counted(tmp_path):
    objects = [
        {"object_id": 7, "names": [" Dogs", "puppy"], "attributes": ["red", "red", ""], "x": 3},
        {"object_id": 8, "name": "ball"},
        {"object_id": 8, "names": ["toy"], "attributes": ["small"]},
        {"object_id": 9, "names": []},
    ]
    relations = [
        relation(7, "BY A", 8),
        relation(7, "near", 8),
        relation(8, "near", 7),
        relation(7, "has", 7),
        relation(7, "on", 99),
    ]
    graphs = [
        {"image_id": 1, "objects": objects, "relationships": relations},
        {"image_id": 2, "objects": [], "relationships": []},
    ]
    further = [  # in another order than the graphs, and with one image twice
        {"image_id": 3, "attributes": [{"object_id": 7, "attributes": ["lost"]}]},
        {"image_id": 1, "attributes": [{"object_id": 7, "attributes": ["Red ", "wet"]}]},
        {"image_id": 1, "attributes": [{"object_id": 5, "attributes": ["a"]}, {"object_id": 8}]},
    ]
    (first, second), report = ingest(tmp_path, graphs, further)
    assert [(o["id"], o["name"], o["attributes"], o["x"]) for o in first["objects"]] == [
        ("7", "dog", ["red", "wet"], 3),
        ("8", "ball", ["small"], None),
        ("9", "", [], None),
    ]
    triples = [tuple(each.values()) for each in first["relations"]]
    assert triples == [(0, "near", 1), (1, "near", 0), (0, "has", 0)]
    assert [(row["width"], row["height"]) for row in (first, second)] == [(80, 60), (None, None)]
    assert report["empty graphs"] == {"without objects": 1, "without relations": 1}
    assert report["repairs"] == {
        "attributes added from attributes.json": 1,
        "attributes of a missing object dropped": 2,
        "blank attributes dropped": 1,
        "blank names": 1,
        "further names dropped": 1,
        "graphs without a size": 1,
        "labels lower-cased or trimmed": 2,
        "names replaced through an alias": 1,
        "objects with a repeated id merged": 1,
        "predicates replaced through an alias": 1,
        "relations to a missing object dropped": 1,
        "repeated attributes dropped": 1,
        "repeated relations dropped": 1,
    }


def test_files_saved_on_windows_give_the_same_rows(tmp_path):
    graphs = [{"image_id": 1, "objects": [{"object_id": 1, "names": ["café"]}]}]
    saved = json.dumps(graphs, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    assert ingest(tmp_path, saved.encode("utf-8-sig")) == ingest(tmp_path, graphs)
    (tmp_path / "a.txt").write_bytes("Dog, dogs,\r\n\r\ncat,cats".encode("utf-8-sig"))
    assert read_aliases(tmp_path / "a.txt") == {"dogs": "dog", "cats": "cat"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("b,c\na,b", {"c": "a", "b": "a"}),
        ("a,c\nb,c", {"c": "a"}),
        ("a,b\nb,c\nc,a", {"b": "a", "c": "a"}),
    ],
)
def test_a_label_on_several_lines(tmp_path, lines, expected):
    (tmp_path / "a.txt").write_text(lines)
    assert read_aliases(tmp_path / "a.txt") == expected


EMPTY = {"image_id": 1, "objects": []}


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ({"1": EMPTY}, "scene_graphs.json has no records: expected a JSON list"),
        ([EMPTY, {"objects": []}], "record number 2 has no id in 'image_id'"),
        ([EMPTY, EMPTY], "image_id '1' occurs more than once"),
        (json.dumps([EMPTY, EMPTY])[:-9], "not whole UTF-8 JSON after record '1'"),
        ([EMPTY | {"objects": [{"object_id": 1}]}], "image '1' lacks the field 'names'"),
        ([EMPTY | {"objects": {"1": {}}}], "image '1' is not in Visual Genome's layout"),
    ],
)
def test_bad_graphs(tmp_path, graphs, message):
    with pytest.raises(DmgnnError, match=message):
        ingest(tmp_path, graphs)
    assert not (tmp_path / "out.parquet").exists()


def test_the_real_slice_against_a_plain_reading(tmp_path):
    def tidy(label):
        return " ".join(label.lower().split())

    def renaming(path):
        lines = [list(map(tidy, line.split(","))) for line in path.read_text().splitlines()]
        once = {alias: first for first, *others in lines for alias in others if alias != first}
        return lambda label: once.get(step := once.get(tidy(label), tidy(label)), step)

    archive, lists = real_data("vg/scene_graphs.json.zip"), [real_data(f"vg/{n}") for n in ALIASES]
    outputs = (tmp_path / "out.parquet", tmp_path / "report.json")
    ingest_scenes(archive, real_data("vg/image_data.json.zip"), *outputs, aliases=lists)
    name_of, predicate_of = map(renaming, lists)
    assert (name_of("Trees"), predicate_of("next to a")) == ("tree", "near")
    with zipfile.ZipFile(archive) as opened:
        graphs = json.loads(opened.read("scene_graphs.json"))
    for row, graph in zip(read_table(outputs[0]).to_pylist(), graphs, strict=True):
        assert row["image_id"] == str(graph["image_id"])
        assert row["width"] > 0
        assert [(o["name"], o["w"], set(o["attributes"])) for o in row["objects"]] == [
            (name_of(o["names"][0]), o["w"], set(map(tidy, o.get("attributes", []))))
            for o in graph["objects"]
        ]
        ids = [entry["object_id"] for entry in graph["objects"]]
        found = [(ids[r["subject"]], r["predicate"], ids[r["object"]]) for r in row["relations"]]
        assert sorted(found) == sorted(
            {
                (r["subject_id"], predicate_of(r["predicate"]), r["object_id"])
                for r in graph["relationships"]
                if r["subject_id"] in ids and r["object_id"] in ids
            }
        )
