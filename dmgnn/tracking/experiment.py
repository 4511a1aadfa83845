"""Writing runs to an experiment, so that writing one again adds only what it lacks."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dmgnn.files import digest, sha256
from dmgnn.tracking.store import all_pages, open_experiment

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

T = TypeVar("T")

SOURCE = "mlflow.source.name"
NOTE = "mlflow.note.content"  # the description
COLOUR = "mlflow.runColor"
EDITABLE = (NOTE, COLOUR)  # in the UI, so each is set only once
PARENT = "mlflow.parentRunId"
KIND = "kind"  # model, seed, report or benchmark
_FILES = "dmgnn.files_sha256"


@dataclass(frozen=True)
class Entry:
    """What a run should hold."""

    name: str
    kind: str
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)  # under names that MLflow allows
    curves: dict[str, list[float]] = field(default_factory=dict)  # a value per epoch
    tags: dict[str, Any] = field(default_factory=dict)
    files: dict[Path, str | None] = field(default_factory=dict)  # each one's artifact folder
    started: float = field(default_factory=time.time)
    finished: float = field(default_factory=time.time)


def with_allowed_names(metrics: dict[str, T]) -> dict[str, T]:
    return {re.sub(r"[^\w-]", "_", name): value for name, value in metrics.items()}


def _milliseconds(seconds: float) -> int:
    return int(1000 * seconds)


class Experiment:
    """The runs are read once and matched here, so no user's text enters a search filter."""

    def __init__(self, client: MlflowClient, experiment_id: str, params: dict[str, str]) -> None:
        """Every run that is written gets `params`."""
        self.client, self.id, self._params = client, experiment_id, params
        self._runs = {run.info.run_id: run for run in all_pages(client.search_runs, [self.id])}

    @property
    def runs(self) -> list[Run]:
        """Those not deleted, oldest first."""
        return sorted(self._runs.values(), key=lambda run: run.info.start_time)

    def tagged(self, tag: str, value: str) -> list[Run]:
        return [run for run in self.runs if run.data.tags.get(tag) == value]

    def _reread(self, run_id: str) -> Run:
        self._runs[run_id] = self.client.get_run(run_id)
        return self._runs[run_id]

    def write(self, entry: Entry, run: Run | None = None) -> Run:
        """Into `run`, or into a new one."""
        tags = {SOURCE: "dmgnn", KIND: entry.kind} | entry.tags
        tags = {name: str(value) for name, value in tags.items() if value not in (None, "")}
        if run is None:  # with its tags, by which it is found again after a kill
            run = self.client.create_run(self.id, _milliseconds(entry.started), tags, entry.name)
        tags |= {name: run.data.tags[name] for name in EDITABLE if name in run.data.tags}
        self._write_values(run, entry, tags)
        self._write_files(run, entry.files)
        if run.info.status != "FINISHED":
            self.client.set_terminated(run.info.run_id, end_time=_milliseconds(entry.finished))
        return self._reread(run.info.run_id)

    def _write_values(self, run: Run, entry: Entry, tags: dict[str, str]) -> None:
        """MLflow refuses to change a param, and draws a metric logged twice as two points."""
        from mlflow.entities import Metric, Param, RunTag

        held, now = run.data, _milliseconds(time.time())
        # The curves come last, because the UI's compare page starts by plotting the first metric.
        metrics = [
            Metric(name, value, now, 0)
            for name, value in entry.metrics.items()
            if held.metrics.get(name) != value
        ] + [
            Metric(name, value, _milliseconds(entry.finished), epoch)
            for name, curve in entry.curves.items()
            for epoch, value in enumerate(curve, 1)
            if run.info.status != "FINISHED" or name not in held.metrics
        ]
        wanted = self._params | entry.params
        params = [Param(k, str(v)) for k, v in wanted.items() if k not in held.params]
        changed = [RunTag(k, v) for k, v in tags.items() if held.tags.get(k) != v]
        self.client.log_batch(run.info.run_id, metrics, params, changed)

    def _write_files(self, run: Run, files: dict[Path, str | None]) -> None:
        if not files:
            return
        run_id, content = run.info.run_id, digest([sha256(path) for path in files])
        if run.data.tags.get(_FILES) == content and self.client.list_artifacts(run_id):
            return
        for path, folder in files.items():
            self.client.log_artifact(run_id, str(path), folder)
        self.client.set_tag(run_id, _FILES, content)

    def rename(self, run: Run, name: str) -> None:
        self.client.update_run(run.info.run_id, name=name)
        self._reread(run.info.run_id)

    def untag(self, run: Run, tag: str) -> None:
        self.client.delete_tag(run.info.run_id, tag)
        self._reread(run.info.run_id)

    def delete(self, run: Run) -> None:
        """MLflow keeps it, under the state Deleted."""
        self.client.delete_run(run.info.run_id)
        del self._runs[run.info.run_id]


@contextmanager
def logging_to(name: str, **params: str) -> Iterator[Experiment]:
    with open_experiment(name) as (client, experiment_id):
        yield Experiment(client, experiment_id, params)
