import json
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from dmgnn.datasets.generated.ingest import ingest_questions
from dmgnn.datasets.own.dataset import OwnQuestions
from dmgnn.datasets.own.ingest import ingest_scenes
from dmgnn.datasets.own.splits import draw
from dmgnn.errors import DmgnnError
from dmgnn.pipeline import own_files
from dmgnn.pipeline.plan import Plan
from tests.generation.test_motifs_output import INFO
from tests.own_data import own_dataset, save

TRIPLES, QUESTIONS = own_dataset()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("g.csv"), TRIPLES)
    save(Path("q.csv"), QUESTIONS)


def planned(others=None, **changes):
    own = {"format": "own", "graph_files": "g.csv", "question_files": "q.csv", "models": ["m"]}
    own = {key: value for key, value in (own | changes).items() if value is not None}
    config = {"run": ["mine"], "datasets": {"mine": own} | (others or {})}
    return Plan(config | {"models": {"m": {"generated_questions": 2}}}).datasets["mine"]


def with_splits(*names):
    return [row | {"split": names[int(row["image_id"]) % len(names)]} for row in QUESTIONS]


def splits_by_image(asked):
    pairs = set(pl.DataFrame(asked.table).select("image_id", "split").rows())
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


@pytest.mark.parametrize("holdout", [0.01, 0.1, 0.95])
def test_no_drawn_split_is_empty(holdout):
    for count in range(3, 40):
        drawn = draw([f"{count}-{n}" for n in range(count)], holdout)
        assert (len(drawn), set(drawn.values())) == (count, {"train", "holdout", "val"})


def test_adding_images_moves_no_other():
    few, many = (draw(map(str, range(count)), 0.1) for count in (100, 2000))
    assert few.items() <= many.items()
    shares = {"train": 1400, "holdout": 200, "val": 400}
    assert dict(Counter(many.values())) == pytest.approx(shares, abs=50)


def test_with_val_and_test_the_one_chooses_the_epoch_and_the_other_is_reported():
    rows = with_splits("Training", " dev", "TEST")
    asked = OwnQuestions([save(Path("q.csv"), rows)], [None], 0.1)
    expected = {f"{n:03}": ("train", "holdout", "val")[n % 3] for n in range(24)}
    assert (asked.reported, splits_by_image(asked)) == ("test", expected)

    names = ["train", "valid", "test"]
    parts = [[row for row in QUESTIONS if int(row["image_id"]) % 3 == n] for n in range(3)]
    files = [save(Path(f"{name}.jsonl"), part) for name, part in zip(names, parts, strict=True)]
    assert splits_by_image(OwnQuestions(files, names, 0.1)) == expected
    assert planned(question_files=dict(zip(names, map(str, files), strict=True))).reported == "test"


@pytest.mark.parametrize("name", ["val", "test"])
def test_with_one_of_them_the_holdout_is_drawn_from_train(name):
    asked = OwnQuestions([save(Path("q.csv"), with_splits("train", name))], [None], 0.01)
    splits = splits_by_image(asked)
    assert {i for i in splits if splits[i] == "val"} == {f"{n:03}" for n in range(1, 24, 2)}
    assert (asked.reported, Counter(splits.values())["holdout"]) == (name, 1)


BY_QUESTION = [row | {"split": ("train", "val")[at % 2]} for at, row in enumerate(QUESTIONS)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (QUESTIONS[:4], "too few images .* add images"),
        (BY_QUESTION, "the splits share images"),
        (with_splits("test"), "add a train split"),
        (with_splits("train", "", "val"), "line 4 has no split"),
        (with_splits("train", "eval"), "line 4: its split should be"),
        ([row | {"answer": ""} for row in QUESTIONS], "no question has an `answer`"),
        ([*QUESTIONS, QUESTIONS[0] | {"image_id": "1"}], "line 50 asks about image '1'.*'001'"),
        ([row | {"choices": "a|b"} for row in QUESTIONS], "line 2: its answer .* none of its"),
        ([row | {"choices": "a,b"} for row in QUESTIONS], r"should have a \| between"),
        ([*QUESTIONS, QUESTIONS[0] | {"choices": "a|b"}], "line 50: it has choices"),
    ],
)
def test_questions_that_cannot_be_learned_from_stop_the_plan(rows, message):
    save(Path("q.csv"), rows)
    with pytest.raises(DmgnnError, match=f"q.csv.*{message}"):
        planned()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graph_files": None}, "needs either `graph_files`"),
        ({"graph_files": ["g.csv", "./g.csv"]}, "image '000' occurs more than once"),
        ({"question_files": "gone.csv"}, "no such file"),
        ({"question_files": {"tran": "q.csv"}}, "did you mean 'train'"),
        ({"questions": "generated"}, "generated questions do not go with it"),
        ({"source": "folder"}, "format own does not take it"),
        ({"format": "gqa"}, "graph_files: format gqa does not take it"),
    ],
)
def test_a_config_that_cannot_work(changes, message):
    with pytest.raises(DmgnnError, match=message):
        planned(**changes)


def test_a_name_that_snakemake_would_misread():
    with pytest.raises(DmgnnError, match="rename it"):
        planned(question_files=str(save(Path("q {a}.csv"), QUESTIONS)))


def test_files_are_checked_again_only_when_they_change(monkeypatch):
    planned()
    with monkeypatch.context() as patched:
        patched.setattr(own_files, "checked_graphs", None)
        assert planned().reported == "val"
    save(Path("g.csv"), TRIPLES[1:])
    with pytest.raises(DmgnnError, match="asks about image '000'"):
        planned()


def test_an_epoch_passes_over_few_images_several_times():
    learned = Counter(draw([row["image_id"] for row in TRIPLES], 0.1).values())["train"]
    for epoch_images, passes in ((learned, 1), (3 * learned, 3)):
        settings = planned(epoch_images=epoch_images).experiments.settings["m"]
        assert (settings["repeats"], settings["generated_questions"]) == (passes, 2 * passes)
    save(Path("q.csv"), QUESTIONS * 30)
    assert planned(epoch_images=3 * learned).ingestion.passes == 1


def test_without_questions_each_split_gets_generated_ones():
    step = planned(question_files=None, holdout=0.001).ingestion.questions
    ingest_scenes([Path("g.csv")], Path("scenes"), Path("report"))
    ingest_questions(Path("scenes"), Path("questions"), Path("report"), **step.settings)
    pairs = set(pl.read_parquet("questions").select("image_id", "split").rows())
    assert pairs == draw([row["image_id"] for row in TRIPLES], 0.001).items()


def test_with_generated_graphs_each_question_needs_a_picture():
    Path("photos").mkdir()
    for row in TRIPLES:
        Path("photos", f"{row['image_id']}.jpg").touch()
    trainer = {"format": "own", "graph_files": "g.csv", "pictures": ["photos"], "models": ["m"]}
    own = {"scene_graphs": "generated", "generator_from": "boxed", "pictures": ["photos"]}
    own |= {"graph_files": None, "others": {"boxed": trainer}}
    assert planned(**own).ingestion.scenes.files["generator"] == "results/boxed/generator"

    box = {f"subject_{side}": 1 for side in "xywh"}
    save(Path("g.csv"), [row | box for row in TRIPLES])
    with pytest.raises(DmgnnError, match="image '000' has boxes and no `width` and `height`"):
        planned(**own)
    Path("photos/005.jpg").unlink()
    with pytest.raises(DmgnnError, match="line 12 asks about image '005', which is not in photos"):
        planned(**own)


def test_with_motifs_graphs_each_question_needs_a_prediction():
    Path("custom_prediction.json").write_text("{}")
    own = {"graph_files": None, "scene_graphs": "motifs", "motifs": {"folders": ["."]}}
    files = [f"/photos/{row['image_id']}.jpg" for row in TRIPLES]
    Path("custom_data_info.json").write_text(json.dumps(INFO | {"idx_to_files": files}))
    assert "motifs_output" in planned(**own).ingestion.scenes.function
    Path("custom_data_info.json").write_text(json.dumps(INFO | {"idx_to_files": files[1:]}))
    with pytest.raises(DmgnnError, match="line 2 asks about image '000'"):
        planned(**own)


def test_a_test_split_without_answers_leaves_val_to_be_reported():
    rows = with_splits("train", "train", "val", "test")
    save(Path("q.csv"), [row | {"answer": ""} if row["split"] == "test" else row for row in rows])
    asked = OwnQuestions([Path("q.csv")], [None], 0.1)
    reported = {image for image, split in splits_by_image(asked).items() if split == "val"}
    assert reported == {row["image_id"] for row in rows if row["split"] == "val"}
    assert "test questions left out, since none has an answer" in asked.reader.repairs
