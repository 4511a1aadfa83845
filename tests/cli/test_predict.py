import json
import shutil

import polars as pl
import pytest
import torch

from dmgnn.cli.main import main
from dmgnn.evaluation.predict import predict_val
from dmgnn.models.folder import Model
from dmgnn.models.networks import build_network
from dmgnn.settings import ModelSettings
from dmgnn.text import Vocabulary
from tests.archives import prepare, small_dataset, train
from tests.own_data import own_dataset, save
from tests.scenes import WORDS


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    paths = prepare(tmp_path_factory.mktemp("data"), small_dataset(), [*WORDS, "puppy"])
    return paths, train(paths, learning_rate=0.01)


@pytest.fixture
def predict(trained, tmp_path):
    """Runs the command on a moved copy of the model; returns its status."""
    shutil.copytree(trained[1], tmp_path / "model")

    def run(split="val", out="out.json", flags=(), **changes):
        dataset = small_dataset()
        for name in ("scenes", "questions"):
            content = changes.get(name, json.dumps(dataset[name][split]))
            (tmp_path / f"{name}.json").write_text(content, encoding="utf-8")
        files = {"model": "model", "scene-graphs": "scenes.json", "questions": "questions.json"}
        options = [f"--{flag}={tmp_path / name}" for flag, name in (files | {"out": out}).items()]
        return main(["predict", *options, *flags])

    return run


def test_the_command_answers_as_the_workflow_does(trained, predict, tmp_path):
    paths, model = trained
    tables = (paths.graphs, paths.questions, paths.images)
    predict_val(model, *tables, "cpu", "auto", tmp_path / "val.parquet", tmp_path / "overlap.json")
    expected = pl.read_parquet(tmp_path / "val.parquet").filter(pl.col("question_id") < "x")
    assert expected["prediction"].n_unique() > 1
    assert json.loads((tmp_path / "overlap.json").read_text()) == {"train": 0, "holdout": 0}

    unanswered = {
        key: {"imageId": record["imageId"], "question": record["question"].upper()}
        for key, record in small_dataset()["questions"]["val"].items()
    }
    assert predict(questions="\ufeff" + json.dumps(unanswered)) == 0
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"questionId": key, "prediction": answer} for key, answer, _ in expected.rows()
    ]
    assert predict(flags=["--confidence"]) == 0
    found = [row["confidence"] for row in json.loads((tmp_path / "out.json").read_text())]
    assert found == pytest.approx(expected["confidence"].to_list(), abs=1e-5)


def test_a_multiple_choice_model_picks_among_each_questions_choices(predict, tmp_path, capsys):
    settings = ModelSettings(architecture="choices-only")
    network, seen = (
        build_network(settings, torch.randn(len(WORDS), 4), 0),
        {"train": [], "holdout": []},
    )
    Model(settings, network, Vocabulary(WORDS), [], seen).save(tmp_path / "model")
    assert predict() == 1
    assert "it has no `choices`" in capsys.readouterr().err
    asked = {
        key: record | {"choices": [f"A dog {key}.", f"Red {key}."]}
        for key, record in small_dataset()["questions"]["val"].items()
    }
    assert predict(questions=json.dumps(asked)) == 0
    for row in json.loads((tmp_path / "out.json").read_text()):
        assert row["prediction"] in asked.pop(row["questionId"])["choices"]
    assert not asked


def test_overlap_with_training_is_reported(trained, predict, capsys):
    roles = pl.read_parquet(trained[0].images)["role"].to_list()
    assert predict("train") == 0
    counts = f"trained on {roles.count('train')}, and {roles.count('holdout')} chose"
    assert counts in capsys.readouterr().err


def test_a_word_unseen_in_training_has_its_glove_vector(trained):
    paths, folder = trained
    model = Model.load(folder, torch.device("cpu"))
    glove = torch.tensor(pl.read_parquet(paths.embeddings)["vector"].to_list())
    ids = torch.tensor(model.vocabulary.encode(["puppy"]).values)
    direction = glove[-1] - glove.mean(0)
    torch.testing.assert_close(model.network.words(ids)[0], 5 * direction / direction.norm())
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


ASK = '{"imageId": "040", "question": "What?"}'


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"questions": f'{{"a": {ASK}, "b": {ASK[:20]}'}, "after record 'a'"),
        ({"questions": f'{{"a": {ASK}, "a": {ASK}}}'}, "id 'a' occurs more than once"),
        ({"questions": f'{{"a": {ASK}, "b": {ASK.replace("040", "9")}}}'}, "about image '9'"),
        ({"scenes": '{"1": {"objects": {}}}'}, "its ids are like '1'"),
        ({"scenes": ""}, "scenes.json is not whole"),
        ({"out": "model"}, "not a regular file"),
        ({"out": "questions.json"}, "would overwrite an input"),
        ({"out": "model/model.json"}, "would overwrite an input"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(predict, tmp_path, capsys, changes, message):
    (tmp_path / "out.json").write_text("earlier")
    assert predict(**changes) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "out.json").read_text() == "earlier"


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "words.json", "images.json"])
def test_a_damaged_model(predict, tmp_path, capsys, name):
    path = tmp_path / "model" / name
    path.write_bytes(path.read_bytes()[:-9])
    assert predict() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "is not a whole model folder" in line


def test_a_model_of_a_later_format(predict, tmp_path, capsys):
    (tmp_path / "model" / "model.json").write_text('{"format_version": 3}')
    assert predict() == 1
    assert "format version 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("images.json", lambda _: [], "images.json: "),
        ("words.json", lambda words: list(range(len(words))), "words.json: expected a list"),
        ("answers.json", lambda texts: texts[1:], "does not fit"),
        ("answers.json", lambda texts: [texts[1], *texts[1:]], "in its list twice"),
        ("model.json", lambda about: about | {"temperature": 0}, "its temperature is 0"),
        ("model.json", lambda about: about | {"settings": {"steps": "2"}}, "steps is '2'"),
        ("model.json", lambda about: {"format_version": 2}, "it lacks 'settings'"),
    ],
)
def test_a_model_whose_files_are_whole_but_wrong(predict, tmp_path, capsys, name, change, message):
    path = tmp_path / "model" / name
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    assert predict() == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert len(line) < 400


def test_answers_to_questions_without_ids_lead_back_to_their_rows(trained, tmp_path):
    triples, questions = own_dataset(3)
    files = save(tmp_path / "g.csv", triples), save(tmp_path / "q.parquet", questions[::-1])
    options = [f"--scene-graphs={files[0]}", f"--questions={files[1]}", f"--model={trained[1]}"]
    assert main(["predict", *options, f"--out={tmp_path / 'out.json'}"]) == 0
    answers = json.loads((tmp_path / "out.json").read_text())
    assert [(row["imageId"], row["question"]) for row in answers] == [
        (row["image_id"], row["question"]) for row in questions[::-1]
    ]
