import os
import subprocess
import sys

import pytest

from dmgnn.errors import DmgnnError
from dmgnn.tracking.receipts import remove_void_receipts
from dmgnn.tracking.store import how_to_open, open_experiment
from tests.scenes import REPOSITORY
from tests.server import serving
from tests.tracking.results import log, logged, train


def test_telemetry_is_off(checkout):
    """MLflow turns it off by itself under pytest and in CI, so those variables are left out."""
    program = (
        "from dmgnn.tracking.store import open_experiment; open_experiment('a').__enter__();"
        "from mlflow.telemetry.utils import is_telemetry_disabled; print(is_telemetry_disabled())"
    )
    bare = {name: os.environ[name] for name in ("PATH", "HOME")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=checkout, env=bare)
    assert printed.split()[-1] == b"True"


@pytest.mark.parametrize("uri", ["https://me:secret@127.0.0.1", "postgresql://me:secret@127.0.0.1"])
def test_a_password_is_never_printed(monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert "secret" not in how_to_open()


def test_a_broken_tracking_server_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with serving({}) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("//", "//me:secret@"))
        with pytest.raises(DmgnnError, match="MLflow failed") as raised, open_experiment("a"):
            pass
    assert "secret" not in str(raised.value)
    assert "\n" not in str(raised.value)


def test_eight_jobs_at_once_on_a_fresh_store(checkout):
    """They are forked once MLflow is imported, so that they really start together."""
    (checkout / "results/mlflow.db").unlink()
    models = [f"model{number}" for number in range(8)]
    for model in models:
        train(model)
    program = """
import multiprocessing, sys
from pathlib import Path
import mlflow.store.tracking.sqlalchemy_store
from dmgnn.tracking.runs import log_model

def log(model):
    folder, scores = (Path(f"results/toy/{top}/{model}/seed0") for top in ("models", "evaluations"))
    log_model("toy", "", "motifs", model, [folder], [scores / "metrics.json"], Path(model))

with multiprocessing.get_context("fork").Pool(8) as pool:
    pool.map(log, sys.argv[1:], chunksize=1)
"""
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    subprocess.run([sys.executable, "-c", program, *models], env=environment, check=True)
    runs = logged()
    assert runs.keys() == {model + end for model in models for end in ("", " seed0")}
    assert {run.info.status for run in runs.values()} == {"FINISHED"}


def test_a_receipt_is_void_once_its_store_lacks_the_run(checkout, monkeypatch):
    store, receipt = checkout / "results/mlflow.db", checkout / "results/toy/mlflow/accuracy.json"
    empty = store.read_bytes()
    train("full")
    log({"full": 1})
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{checkout / 'other.db'}")
    remove_void_receipts([receipt])
    assert receipt.exists()
    store.write_bytes(empty)  # as opening the UI makes it
    remove_void_receipts([receipt])
    assert not receipt.exists()
