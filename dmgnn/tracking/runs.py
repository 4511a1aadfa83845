"""Logs models and comparisons from their files, so that no training waits on a server."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from dmgnn.evaluation.seeds import by_model
from dmgnn.files import remove_drafts, write_json
from dmgnn.serving.packaging import log_pyfunc
from dmgnn.tracking.entries import (
    REPORT_TAG,
    SEEDS_TAG,
    TRAINING_TAG,
    model_entry,
    report_entry,
    seed_entry,
)
from dmgnn.tracking.experiment import (
    COLOUR,
    EDITABLE,
    KIND,
    PARENT,
    SOURCE,
    Entry,
    Experiment,
    logging_to,
)
from dmgnn.tracking.receipts import write_receipt
from dmgnn.tracking.seeds import Seed
from dmgnn.tracking.views import colour, save_view

if TYPE_CHECKING:
    from mlflow.entities import Run

_OLD = re.compile(r" \(old (\d+)\)$")


def _write(experiment: Experiment, entry: Entry, identity: str) -> Run:
    """Into the run that has the entry's value of the tag `identity`, if there is one."""
    run = experiment.write(
        entry, next(iter(experiment.tagged(identity, entry.tags[identity])), None)
    )
    if _OLD.search(run.info.run_name) and _OLD.sub("", run.info.run_name) == entry.name:
        experiment.rename(run, entry.name)
    return run


def _mark_old(experiment: Experiment, model: str, current: set[str]) -> None:
    """A plain name means the latest run, in the UI's legends and in `dmgnn compare`."""
    runs = [
        run
        for run in experiment.tagged(SOURCE, "dmgnn")
        if re.fullmatch(rf"{re.escape(model)}( seed\d+)?", _OLD.sub("", run.info.run_name))
    ]
    names = {run.info.run_name for run in runs}
    first = 1 + max((int(old[1]) for old in map(_OLD.search, names) if old), default=0)
    for run in runs:
        if run.info.run_id not in current and not _OLD.search(run.info.run_name):
            numbered = (f"{run.info.run_name} (old {number})" for number in count(first))
            names.add(name := next(name for name in numbered if name not in names))
            experiment.rename(run, name)


def _log_model(
    experiment: Experiment,
    dataset: str,
    description: str,
    model: str,
    seeds: list[Seed],
    tags: dict[str, str],
) -> str:
    """A parent is the mean of exactly its children, so other seeds need another parent.

    The earlier one cannot be updated, because MLflow never takes back a point of a curve.
    """
    entry = model_entry(dataset, description, model, seeds)
    identities = {seed.identity for seed in seeds}
    members = [run for run in experiment.runs if run.data.tags.get(TRAINING_TAG) in identities]
    held_by = {run.data.tags.get(PARENT) for run in members}
    outdated = [
        run
        for run in experiment.tagged(KIND, "model")
        if run.info.run_id in held_by and run.data.tags[SEEDS_TAG] != entry.tags[SEEDS_TAG]
    ]
    kept = {  # the user's notes and tags, and the other comparisons that it is in
        name: value
        for run in outdated
        for name, value in run.data.tags.items()
        if name in EDITABLE or not name.startswith(("mlflow.", "dmgnn."))
    }
    own = {COLOUR: colour(len(experiment.tagged(KIND, "model")))}
    entry = replace(entry, tags=entry.tags | own | kept | tags)
    parent_id = _write(experiment, entry, SEEDS_TAG).info.run_id
    for run in outdated:
        for child in experiment.tagged(PARENT, run.info.run_id):
            experiment.untag(child, PARENT)
        experiment.delete(run)

    current = {parent_id}
    for seed in seeds:
        with TemporaryDirectory() as scratch:
            entry = seed_entry(dataset, description, model, seed, parent_id, Path(scratch))
            current.add(run_id := _write(experiment, entry, TRAINING_TAG).info.run_id)
        log_pyfunc(experiment.client, run_id, seed.model_folder)
        # No output of the rule: several comparisons may log one seed.
        remove_drafts(note := seed.evaluation_folder / "mlflow.json")
        write_json(note, {"experiment": dataset, "run_id": run_id})
    _mark_old(experiment, model, current)
    return parent_id


def _log_report(experiment: Experiment, entry: Entry) -> str:
    """It takes the place of the earlier one, from which MLflow could not remove a file."""
    run_id: str = _write(experiment, entry, REPORT_TAG).info.run_id
    for run in experiment.tagged(KIND, "report"):
        if run.info.run_name == entry.name and run.info.run_id != run_id:
            experiment.delete(run)
    return run_id


def _seeds(folders: list[Path], metrics: list[Path]) -> list[Seed]:
    return [Seed(folder, scores.parent) for folder, scores in zip(folders, metrics, strict=True)]


def log_model(
    dataset: str,
    description: str,
    scene_graphs: str,
    model: str,
    folders: list[Path],
    metrics: list[Path],
    receipt: Path,
    **_: list[Path],  # the files that lie beside each metric file
) -> None:
    """One model with all its seeds, whatever becomes of the other models."""
    with logging_to(dataset, scene_graphs=scene_graphs) as experiment:
        run_id = _log_model(experiment, dataset, description, model, _seeds(folders, metrics), {})
    write_receipt(receipt, dataset, run_id=run_id)


def log_comparison(
    dataset: str,
    description: str,
    scene_graphs: str,
    comparison: str,
    models: list[str],
    folders: list[Path],
    metrics: list[Path],
    reports: list[Path],
    receipt: Path,
    **_: list[Path],  # the models' receipts
) -> None:
    """`models` names the model of each folder and metric file.

    It logs what the store lacks of them too, since their receipts may be from another store.
    """
    seeds = _seeds(folders, metrics)
    with logging_to(dataset, scene_graphs=scene_graphs) as experiment:
        parents = {
            model: _log_model(experiment, dataset, description, model, each, {comparison: "true"})
            for model, each in by_model(models, seeds).items()
        }
        for run in experiment.tagged(comparison, "true"):
            if run.data.tags.get(KIND) == "model" and run.info.run_id not in parents.values():
                experiment.untag(run, comparison)
        save_view(experiment, comparison)
        report = _log_report(experiment, report_entry(dataset, description, comparison, reports))
    write_receipt(receipt, dataset, models=parents, report=report)
