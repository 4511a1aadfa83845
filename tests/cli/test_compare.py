import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dmgnn.cli.main import main
from dmgnn.evaluation.intervals import paired_interval
from tests.server import serving
from tests.tracking.results import enter_checkout, log, log_as_released, logged, train

ODD = "it's `odd` %"
MODELS = "results/toy/models"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    with pytest.MonkeyPatch.context() as monkeypatch:
        enter_checkout(folder, monkeypatch)
        train("full", steps=1)
        log({"full": 1})
        for seed, right in enumerate([range(30), range(28), range(20)]):
            train("full", seed, right)
        train("plain", right=[*range(10), 38, 39], graphs="object")
        train(ODD, record={"data_sha256": {"questions": "other"}})
        log({"full": 3, "plain": 1, ODD: 1})
        train("released")
        log_as_released("released")
        train("plain", dataset="other", size=8)
        train("blind", dataset="other", answer=None)
        log({"plain": 1, "blind": 1}, dataset="other")
        (folder / "full").mkdir()  # as `dmgnn` is in a checkout
    return folder


@pytest.fixture(autouse=True)
def _inside(filled, monkeypatch):
    monkeypatch.chdir(filled)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        assert main(["compare", *arguments]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return run


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(["compare", *arguments]) == 1
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err

    return run


def test_settings_metrics_and_flips_of_two_seeds(compare):
    found = compare("full seed0", "toy/plain seed0", "--json", "--flips", "all")
    assert found["settings"] == {"graphs": {"a": "both", "b": "object"}}
    number = np.arange(40)
    difference = 100.0 * ((number < 10) | (number > 37)) - 100.0 * (number < 30)
    images = np.array([f"i{n // 4}" for n in number])
    accuracy, only_open = (found["metrics"][name] for name in ("accuracy", "open"))
    assert [accuracy[key] for key in ("a", "b", "difference", "questions")] == [75, 30, -45, 40]
    assert accuracy["interval"] == list(paired_interval(difference, images))
    assert only_open["interval"] == list(paired_interval(difference[::2], images[::2]))
    assert found["metrics"]["accuracy_structural_query"] == only_open
    fixed, broken = (found[way]["questions"] for way in ("fixed", "broken"))
    assert [(q["question_id"], q["a_prediction"], q["b_prediction"]) for q in fixed] == [
        ("q38", "blue", "red"),
        ("q39", "blue", "red"),
    ]
    assert {question["question_id"] for question in broken} == {f"q{n}" for n in range(10, 30)}


def test_a_model_is_the_mean_of_its_seeds_and_flips_by_majority(compare):
    found = compare("full", "toy/plain", "--json", "--flips", "all")
    assert found["metrics"]["accuracy"]["a"] == logged()["full"].data.metrics["accuracy"] == 65
    assert [question["a_seeds_right"] for question in found["broken"]["questions"]] == (
        [3] * 10 + [2] * 8
    )
    printed = compare("full", "toy/plain")
    assert "Right in A, wrong in B: 18 (the 5 clearest" in printed
    assert printed.count("A: red (3/3 right)    B: blue") == 5
    assert "65.00 ± 13.23" in printed


def test_every_way_to_name_a_run_gives_the_same(compare):
    def result(name):
        found = compare(name, f"{MODELS}/plain", "--json")
        del found["a"]["from"]
        return found

    parent, seed = (logged()[name].info.run_id for name in ("full", "full seed1"))
    page = f"http://127.0.0.1:5000/#/experiments/1/runs/{seed}/artifacts"
    for first, *others in (
        ["full", "toy/full", parent[:8], f"{MODELS}/full/", "results/toy/evaluations/full"],
        ["full seed1", "toy/full/seed1", seed, page, str(Path(MODELS, "full/seed1").resolve())],
    ):
        assert [result(name) for name in others] == [result(first)] * len(others)


def test_a_replaced_run_and_other_data(compare):
    changed = compare("full (old 1)", "full seed0", "--json")["settings"]
    assert changed == {"steps": {"a": 1, "b": 2}}
    assert "Trained on different data: questions" in compare(ODD, "toy/plain")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ful", "did you mean 'full'?"),
        ("x' OR '1'='1", "is no run's name or id"),
        ("", "is no run's name or id"),
        ("plain", "fits 2 runs; give DATASET/NAME or an id"),
        ("other/plain", "different questions: 40 and 8, with 8 in common"),
        ("released seed0", "has no scored predictions"),
        ("toy/accuracy report", "is a report"),
        ("blind", "its questions have no answers"),
    ],
)
def test_a_run_that_cannot_be_compared_gets_one_line(refusal, name, message):
    assert message in refusal("full", name)


def test_a_moved_checkout_is_read_where_it_is_and_not_written(compare, tmp_path, monkeypatch):
    enter_checkout(tmp_path / "old", monkeypatch)
    train("full")
    log({"full": 1})
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    before = Path("results/mlflow.db").read_bytes()
    assert compare("full", "full seed0", "--json")["questions"] == 40
    assert Path("results/mlflow.db").read_bytes() == before


def test_no_store_is_made(refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "there is no MLflow store" in refusal("a", "b")
    assert not list(tmp_path.iterdir())
    (empty := tmp_path / "empty.db").touch()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{empty}")
    assert "there is no MLflow store" in refusal("a", "b")
    assert not empty.read_bytes()


def test_a_broken_server_is_named_without_its_password(refusal, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with serving({}) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("//", "//me:secret@"))
        message = refusal("a", "b")
    assert "MLflow failed" in message
    assert "secret" not in message


def test_bad_folders(refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train("full", 0)
    train("full", 1, hidden=16)
    assert "differ in hidden; name one seed" in refusal(f"{MODELS}/full", f"{MODELS}/full/seed0")
    Path("results/toy/evaluations/full/seed1/answers.parquet").write_text("cut")
    seeds = [f"{MODELS}/full/seed{seed}" for seed in (0, 1)]
    assert "has a damaged file" in refusal(*seeds)
    shutil.rmtree("results/toy/evaluations/full/seed1")
    assert "has no scored predictions" in refusal(*seeds)


def test_folders_need_neither_mlflow_nor_torch_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model, right in (("a", [0]), ("b", [])):
        train(model, right=right, text="Is it \x1b[2J{red}\n?")
    program = (
        "import sys; from dmgnn.cli.main import main;"
        "assert 'polars' not in sys.modules; assert main() == 0;"
        "assert not {'mlflow', 'torch'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", program, "compare", f"{MODELS}/a", f"{MODELS}/b"]
    assert r"Is it \x1b[2J{red}\n?" in subprocess.check_output(command, text=True)
