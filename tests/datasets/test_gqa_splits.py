"""What a config plans for GQA's other splits and its metrics' inputs, run without Snakemake."""

import json
import re
from collections import Counter
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest

from dmgnn.datasets import gqa
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.datasets.roles import read_questions
from dmgnn.datasets.split import assign_roles
from dmgnn.errors import DmgnnError
from dmgnn.pipeline.plan import Plan
from tests.archives import small_dataset, write_archives, write_zip
from tests.scenes import real_data, scene

ASK = {"question": "What?", "imageId": "n1"}


def planned(**keys):
    dataset = {"format": "gqa", "models": ["m"], "vectors": {"name": "fitted"}} | keys
    return Plan({"run": ["d"], "datasets": {"d": dataset}, "models": {"m": {}}}).datasets["d"]


def ingest(folder, members=(), **keys):
    """`members` are added to the archive of questions. Returns the tables by name."""
    dataset = small_dataset()
    own = {f"{s}_balanced_questions.json": records for s, records in dataset["questions"].items()}
    write_zip(write_archives(folder, dataset)["questions"], own | dict(members))
    ingestion = planned(source=str(folder), **keys).ingestion
    report, questions = {"report": folder / "report"}, {"questions": folder / "questions"}
    for name, more in {"scenes": report, "questions": report, "choices": questions}.items():
        step = getattr(ingestion, name)
        module, function = step.function.split(":")
        files = {
            key: Path(value) if isinstance(value, str) else list(map(Path, value))
            for key, value in step.files.items()
        }
        run = getattr(import_module(module), function)
        run(table=folder / name, **files, **step.settings, **more)
    assign_roles(folder / "scenes", folder / "questions", 0.25, folder / "images", **report)
    return {n: pl.read_parquet(folder / n) for n in ("scenes", "questions", "choices", "images")}


def test_steps_are_counted_as_gqas_evaluation_counts_them():
    printed = real_data("gqa-eval/expected.txt").read_text().split("steps number:")[1]
    expected = re.findall(r"(\d+): .*\((\d+) questions", printed.split("\n\n")[0])
    rows = gqa.question_rows(keyed_records(real_data("gqa-eval/questions.json")), "")
    found = Counter(row["steps"] for row in rows if row["is_balanced"])
    assert found == {int(steps): int(count) for steps, count in expected}


def test_an_empty_field_is_not_an_absent_one():
    empty = {"groups": {"global": ""}, "semantic": [], "entailed": [], "answer": "The Two"}
    rows = gqa.question_rows([("a", ASK | empty), ("b", ASK | {"groups": {"global": None}})], "")
    assert [(row["group"], row["steps"], row["entailed"], row["answer"]) for row in rows] == [
        ("", 0, [], "The Two"),
        (None, None, None, None),
    ]


def test_unbalanced_questions_and_choices(tmp_path):
    balanced = small_dataset()["questions"]["val"]
    every = {"other": ASK | {"imageId": "040", "answer": "dog"}, **balanced}
    lists = {key: {"valid": ["Dog", key], "plausible": []} for key in every}
    write_zip(tmp_path / "eval.zip", {"val_choices.json": lists})
    tables = ingest(tmp_path, {"val_all_questions.json": every}, choices=True, all_questions=True)
    val = tables["questions"].filter(split="val")
    assert val.select("question_id", "is_balanced").rows() == [
        *((key, True) for key in balanced),
        ("other", False),
    ]
    assert tables["choices"].rows() == [(key, ["Dog", key], []) for key in balanced]


def test_inputs_that_are_absent_leave_the_rest_whole(tmp_path, caplog):
    tables = ingest(tmp_path, choices=True, all_questions=True)
    assert (len(tables["questions"]), len(tables["choices"])) == (150, 0)
    assert "has no val_all_questions.json" in caplog.text


@pytest.mark.parametrize(
    ("split", "member", "graphs", "reported"),
    [
        ("testdev", "testdev_balanced_questions.json", 2, ["a", "b"]),
        ("submission", "submission_all_questions.json", 11, ["a", "b", "c"]),
    ],
)
def test_another_split_without_answers(tmp_path, caplog, split, member, graphs, reported):
    asked = {key: ASK | {"imageId": n} for key, n in {"a": "n1", "b": "040", "c": "041"}.items()}
    given = tmp_path / "generated.json"
    given.write_text(json.dumps({"n1": scene(2, []), "040": scene(33, [])}))
    tables = ingest(tmp_path, {member: asked}, report=split, report_graphs=str(given))
    found = read_questions(tmp_path / "questions", tmp_path / "images", "val", ["question_id"])
    assert found["question_id"].to_pylist() == reported
    assert len(tables["scenes"].filter(image_id="040")["objects"].item()) == 33
    assert len(tables["images"].filter(role="val")) == graphs
    learned_from = tables["images"].filter(pl.col("role") != "val")["image_id"]
    assert set(learned_from) == set(small_dataset()["scenes"]["train"])
    left_out = json.loads((tmp_path / "report").read_text())["left out"]
    assert left_out["val questions without a graph"] == 3 - len(reported)
    assert ("1 of 123 questions have no scene graph" in caplog.text) == (split == "testdev")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"report": "testdev"}, "GQA withholds the scene graphs of testdev.*`report_graphs`"),
        ({"report": "test", "report_graphs": "none.json"}, "needs none.json"),
        ({"format": "vg", "report": "test"}, "d.report: format vg does not take it"),
        ({"aliases": False}, "d.aliases: format gqa does not take it"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(keys, message):
    with pytest.raises(DmgnnError, match=message):
        planned(**keys)
