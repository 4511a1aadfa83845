"""A logged model, loaded in a new process and behind `mlflow models serve`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
import requests
from mlflow.exceptions import MlflowException

from dmgnn.serving.packaging import URI_TAG, log_pyfunc, save_model
from dmgnn.tracking.store import open_experiment, tracking_uri
from tests.examples import SCENES, random_questions
from tests.processes import free_port, running
from tests.tracking.results import client, enter_checkout
from tests.untrained import GRAPH, predicted, untrained_model

ROWS = [{"scene_graph": SCENES[n], "question": text} for n, text in random_questions(SCENES)]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """The model's folder, and its run."""
    folder = tmp_path_factory.mktemp("serving") / "a folder's name"
    with pytest.MonkeyPatch.context() as monkeypatch:
        enter_checkout(folder, monkeypatch)
        model = untrained_model(Path("results/toy/models/plus/seed0"))
        with open_experiment("toy") as (store, experiment):
            run_id = store.create_run(experiment).info.run_id
            log_pyfunc(store, run_id, model)
        yield model, store.get_run(run_id)


def elsewhere():
    """An environment in which only the store leads to the model."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # for uvicorn
    return os.environ | {"MLFLOW_TRACKING_URI": tracking_uri(), "PATH": path, "PYTHONPATH": ""}


@pytest.fixture(scope="module")
def post(logged):
    address = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--env-manager=local"]
    command += [f"--model-uri={logged[1].data.tags[URI_TAG]}", "--host=127.0.0.1", f"--port={port}"]
    with running(command, f"{address}/ping", env=elsewhere()):
        yield lambda body: requests.post(f"{address}/invocations", json=body, timeout=120)


def artifacts(run):
    return Path(mlflow.utils.file_utils.local_file_uri_to_path(run.info.artifact_uri), "model")


def agree(answers, expected):
    assert [row["prediction"] for row in answers] == expected[0]
    assert [row["confidence"] for row in answers] == pytest.approx(expected[1], abs=1e-5)


def test_a_new_process_answers_with_the_code_that_the_model_carries(logged, tmp_path):
    program = (
        "import json, sys, mlflow.pyfunc, pandas;"
        "model = mlflow.pyfunc.load_model(sys.argv[1]);"
        "answers = model.predict(pandas.DataFrame(json.load(sys.stdin))).to_dict('records');"
        "modules = [m.__file__ for n, m in sys.modules.items() if n.split('.')[0] == 'dmgnn'];"
        "print(json.dumps([answers, modules]))"
    )
    command = [sys.executable, "-c", program, logged[1].data.tags[URI_TAG]]
    answers, modules = json.loads(
        subprocess.check_output(command, input=json.dumps(ROWS).encode(), env=elsewhere())
    )
    expected = predicted(logged[0], tmp_path, ROWS)
    assert len(set(expected[0])) > 1
    agree(answers, expected)
    assert all("/code/dmgnn/" in path for path in modules)
    carried = [artifacts(logged[1]) / "code" / path.rpartition("/code/")[2] for path in modules]
    source = "".join(path.read_text() for path in carried)
    imported = set(re.findall(r"^(?:from|import) (\w+)", source, re.M)) - sys.stdlib_module_names
    required = re.findall(r"(\w+)==", (artifacts(logged[1]) / "requirements.txt").read_text())
    assert imported - set(required) == {"dmgnn"}


@pytest.mark.parametrize("key", ["dataframe_records", "inputs"])
@pytest.mark.parametrize("as_text", [False, True])
def test_the_server_gives_predicts_answers(logged, post, tmp_path, key, as_text):
    rows = [row | {"scene_graph": json.dumps(row["scene_graph"])} for row in ROWS]
    reply = post({key: rows if as_text else ROWS})
    agree(reply.json()["predictions"], predicted(logged[0], tmp_path, ROWS))


def test_the_server_answers_the_logged_example_and_triples(logged, post):
    example = json.loads((artifacts(logged[1]) / "serving_input_example.json").read_text())
    assert len(post(example).json()["predictions"]) == 1
    row = {"scene_graph": [["man", "near", "dog"]], "question": "What is near the dog?"}
    assert len(post({"dataframe_records": [row]}).json()["predictions"]) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"question": "?"}, "row 2: the question: it has 0 words"),
        ({"scene_graph": "{"}, "row 2: scene_graph is text, but not JSON"),
        ({"scene_graph": "graphs.json"}, "row 2: scene_graph is text, but not JSON"),
        ({"scene_graph": {"objects": {"a": {}}}}, "row 2: the graph lacks the field 'name'"),
        ({"scene_graph": None}, "row 2: the graph: expected `objects`"),
        ({"question": None}, "question"),
    ],
)
def test_a_bad_request_is_told_why(post, change, cause):
    reply = post({"dataframe_records": [ROWS[0], ROWS[0] | change]})
    assert reply.status_code == 400
    assert cause in reply.json()["message"].rpartition("Error:")[2]
    assert "Traceback" not in reply.text


def test_it_holds_no_pickle_and_requires_no_package_named_dmgnn(logged):
    folder = artifacts(logged[1])
    assert not [*folder.rglob("*.pkl"), *folder.rglob("*.pyc")]
    assert "torch==" in (folder / "requirements.txt").read_text()
    for name in ("requirements.txt", "conda.yaml", "python_env.yaml"):
        assert "dmgnn" not in (folder / name).read_text()


def test_it_is_logged_again_only_if_it_is_gone(logged):
    model, run = logged
    record = artifacts(run) / "MLmodel"
    before = record.read_text()  # each saving has an id of its own
    log_pyfunc(client(), run.info.run_id, model)
    assert record.read_text() == before
    shutil.rmtree(record.parent)
    log_pyfunc(client(), run.info.run_id, model)
    assert record.read_text() != before


def test_a_multiple_choice_model_takes_choices(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading puts the model's code first
    folder = untrained_model(tmp_path / "folder", "dmgnn", answers=[])
    save_model(folder, tmp_path / "saved")
    model = mlflow.pyfunc.load_model(tmp_path / "saved")
    offered = (["red", "man"], ["dog", "ball", "blue"])
    rows = [{"scene_graph": GRAPH, "question": "what is on", "choices": each} for each in offered]
    agree(model.predict(pd.DataFrame(rows)).to_dict("records"), predicted(folder, tmp_path, rows))
    assert len(model.predict(model.input_example)) == 1
    with pytest.raises(MlflowException, match="choices"):
        model.predict(pd.DataFrame(rows).drop(columns="choices"))


def test_an_open_model_refuses_choices(post):
    reply = post({"dataframe_records": [ROWS[0] | {"choices": ["man", "dog"]}]})
    assert reply.status_code == 400
    assert "takes no choices" in reply.json()["message"]
