"""Logging to, and comparing from, a real MLflow server on loopback."""

import json
import os
import sys
from pathlib import Path

import pytest

from dmgnn.cli.main import main
from tests.processes import free_port, running
from tests.tracking.results import log, logged, train


@pytest.fixture
def server(checkout, tmp_path):
    store = (checkout / "results/mlflow.db").rename(tmp_path / "server.db")
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1"]
    command += [f"--port={address.split(':')[1]}", f"--backend-store-uri=sqlite:///{store}"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running(command, f"http://{address}/health", cwd=tmp_path, env=environment):
        yield address


def test_a_server_holds_all_that_a_comparison_needs(server, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@{server}")
    train("full", right=range(30))
    train("plain", right=range(20))
    for _ in range(2):
        log({"full": 1, "plain": 1})
    assert len(logged()) == 5
    assert "secret" not in "".join(capsys.readouterr())
    assert not list(Path("results").glob("mlflow*"))

    assert main(["compare", "full", "plain", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["broken"]["count"] == 10
