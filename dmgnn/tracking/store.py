"""Which MLflow store is used, and how to open it. Imports MLflow only when asked for a client."""

from __future__ import annotations

import os
import re
import shlex
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock

from dmgnn.errors import DmgnnError
from dmgnn.files import remove_drafts, replacing

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.store.entities import PagedList

T = TypeVar("T")

_FOLDER = Path("results")
_SQLITE = "sqlite:///"
_ARTIFACTS = "mlflow.artifacts"  # a folder beside a SQLite store
_NO_TELEMETRY = "MLFLOW_DISABLE_TELEMETRY"
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
_ENVIRONMENT = {
    _NO_TELEMETRY: "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it would print a server's password
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_READING_ADVICE = "Check MLFLOW_TRACKING_URI, or name folders under results/ instead"


def _own_uri() -> str:
    return f"{_SQLITE}{_FOLDER.resolve() / 'mlflow.db'}"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _own_uri()


def sqlite_file() -> Path | None:
    uri = tracking_uri()
    is_sqlite = uri.startswith(_SQLITE)
    return Path(uri.removeprefix(_SQLITE).split("?")[0]).resolve() if is_sqlite else None


def _without_passwords(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


def _address_or_command() -> str:
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        return _without_passwords(uri)
    program = Path(sys.executable).with_name("mlflow")
    store = shlex.quote(uri) if uri == _own_uri() else '"$MLFLOW_TRACKING_URI"'
    return f"{_NO_TELEMETRY}=true {shlex.quote(str(program))} ui --backend-store-uri {store}"


def how_to_open() -> str:
    # The UI starts on pages about language models, which have no link to training runs.
    return f'{_address_or_command()}\n  and choose "Model training", the dataset, then "Views".'


@contextmanager
def _mlflow(advice: str) -> Iterator[None]:
    """Imports MLflow, and turns its failures into one line."""
    os.environ.update(_ENVIRONMENT)  # read when MLflow is imported
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    try:
        yield
    # Artifact transfers fail with OSError, and a database without its driver with ImportError.
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError, ImportError) as error:
        cause = _without_passwords(" ".join(str(error).split())).rstrip(".")
        raise DmgnnError(f"MLflow failed: {cause}. {advice}") from error


def _beside_the_store(location: str) -> str:
    """Where artifacts are now. MLflow records absolute paths, which a move or a copy outdates."""
    file, found = sqlite_file(), re.fullmatch(rf"file://.*/{re.escape(_ARTIFACTS)}(/.*)", location)
    return (file.parent / _ARTIFACTS).as_uri() + found[1] if file and found else location


def _record_move(file: Path) -> None:
    """In SQL, because MLflow has no call that changes an artifact location."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        database.create_function("here", 1, lambda old: old and _beside_the_store(old))
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            database.execute(
                f"UPDATE {table} SET {column} = here({column}) WHERE {column} != here({column})"
            )


def _create(file: Path) -> None:
    """Aside, because MLflow cannot open a store whose making was cut off."""
    from mlflow import MlflowClient

    remove_drafts(file)
    for leftover in ("journal", "wal", "shm"):  # SQLite would apply a deleted store's to this one
        Path(f"{file}-{leftover}").unlink(missing_ok=True)
    with replacing(file) as draft:
        MlflowClient(f"{_SQLITE}{draft}")


@contextmanager
def open_experiment(name: str) -> Iterator[tuple[MlflowClient, str]]:
    """A client to log with, and the experiment's id. One job at a time gets them."""
    advice = (
        "Check MLFLOW_TRACKING_URI and run again; trained models are kept. The target `tables` "
        "does without MLflow"
    )
    # MLflow's default retries a dead server for minutes, and each model's job would.
    os.environ.setdefault(_RETRIES, "3")
    file = sqlite_file()
    # Parallel jobs would race to create the store, the experiment, or a run that both log.
    with _mlflow(advice), FileLock((file.parent if file else _FOLDER) / ".mlflow.lock"):
        from mlflow import MlflowClient

        if file and not (file.exists() and file.stat().st_size):
            _create(file)
        client = MlflowClient(tracking_uri())
        experiment = client.get_experiment_by_name(name)
        if file:
            _record_move(file)
        if experiment is None:
            artifacts = (file.parent / _ARTIFACTS / name).as_uri() if file else None
            yield client, client.create_experiment(name, artifacts)
            return
        if experiment.lifecycle_stage == "deleted":  # its name stays taken
            client.restore_experiment(experiment.experiment_id)
        yield client, experiment.experiment_id


def _exists(uri: str) -> bool:
    """A client fills any database that it is pointed at with MLflow's tables."""
    from sqlalchemy import NullPool, create_engine, inspect

    if (file := sqlite_file()) and not file.is_file():
        return False
    if uri.startswith(("sqlite", "postgresql", "mysql", "mssql")):
        return inspect(create_engine(uri, poolclass=NullPool)).has_table("experiments")
    return True


@contextmanager
def open_to_read() -> Iterator[MlflowClient]:
    os.environ.setdefault(_RETRIES, "1")  # someone is waiting
    with _mlflow(_READING_ADVICE):
        from mlflow import MlflowClient

        if not _exists(uri := tracking_uri()):
            raise DmgnnError(
                f"there is no MLflow store at {_without_passwords(uri)}; run this where Snakemake "
                "ran, set MLFLOW_TRACKING_URI, or name folders under results/"
            )
        yield MlflowClient(uri)


def all_pages(search: Callable[..., PagedList[T]], *arguments: object) -> list[T]:
    page = search(*arguments)
    found = list(page)
    while page.token:
        page = search(*arguments, page_token=page.token)
        found += page
    return found


def download(run: Run, names: list[str], folder: Path) -> None:
    """Those of the named artifacts that the run has."""
    folder.mkdir()
    with _mlflow(_READING_ADVICE):
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        location = _beside_the_store(run.info.artifact_uri)
        artifacts = get_artifact_repository(location, tracking_uri())
        for name in {entry.path for entry in artifacts.list_artifacts("")}.intersection(names):
            artifacts.download_artifacts(name, str(folder))
