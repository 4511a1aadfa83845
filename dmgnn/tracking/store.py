"""Which MLflow store is used, and how to open it. Imports MLflow only when asked for a client."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from dmgnn.errors import DmgnnError

if TYPE_CHECKING:
    from mlflow import MlflowClient

_FOLDER = Path("results")
_NO_TELEMETRY = "MLFLOW_DISABLE_TELEMETRY"


def _own_uri() -> str:
    return f"sqlite:///{_FOLDER.resolve() / 'mlflow.db'}"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _own_uri()


def _without_passwords(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


def how_to_open() -> str:
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        return _without_passwords(uri)
    program = Path(sys.executable).with_name("mlflow")
    store = shlex.quote(uri) if uri == _own_uri() else '"$MLFLOW_TRACKING_URI"'
    return f"{_NO_TELEMETRY}=true {shlex.quote(str(program))} ui --backend-store-uri {store}"


@contextmanager
def open_experiment(name: str) -> Iterator[tuple[MlflowClient, str]]:
    """A client and the experiment's id."""
    os.environ[_NO_TELEMETRY] = "true"  # read when MLflow is imported
    from mlflow.exceptions import MlflowException

    try:
        yield _find_or_create(name)
    except MlflowException as error:
        cause = _without_passwords(" ".join(str(error).split()))
        raise DmgnnError(
            f"MLflow failed: {cause} Check MLFLOW_TRACKING_URI and run again; trained models are "
            "kept. The target `tables` does without MLflow"
        ) from error


def _find_or_create(name: str) -> tuple[MlflowClient, str]:
    from mlflow import MlflowClient

    _FOLDER.mkdir(exist_ok=True)
    with FileLock(_FOLDER / ".mlflow.lock"):  # parallel jobs would race to create either
        client = MlflowClient(tracking_uri())
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            own = tracking_uri() == _own_uri()
            artifacts = (_FOLDER.resolve() / "mlflow.artifacts" / name).as_uri() if own else None
            return client, client.create_experiment(name, artifacts)
        if experiment.lifecycle_stage == "deleted":  # its name stays taken
            client.restore_experiment(experiment.experiment_id)
    return client, experiment.experiment_id


def metric_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)
