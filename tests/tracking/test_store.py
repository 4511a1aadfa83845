import os
import subprocess
import sys

import pytest

from dmgnn.errors import DmgnnError
from dmgnn.tracking.store import how_to_open, open_experiment
from tests.server import serving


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
