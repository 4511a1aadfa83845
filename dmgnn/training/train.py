"""The training stage: Parquet tables in, a model folder out."""

from __future__ import annotations

import logging
import subprocess
import time
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from shutil import which
from typing import Any

import torch

from dmgnn.datasets.roles import HOLDOUT, TRAIN, image_ids
from dmgnn.devices import choose_device
from dmgnn.files import digest, sha256, write_json
from dmgnn.graphs.dual import DualGraphs
from dmgnn.kernels.message_passing import choose_kernel
from dmgnn.models.folder import Model
from dmgnn.models.networks import build_network
from dmgnn.models.words import read_embeddings
from dmgnn.parquet import read_table
from dmgnn.resources import ROOT
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.training.checkpoint import Checkpoint
from dmgnn.training.inference import fit_temperature
from dmgnn.training.loop import best_epoch, fit
from dmgnn.training.material import Material
from dmgnn.training.team import joined

log = logging.getLogger(__name__)


def _commit() -> str | None:
    """Of this code, where it runs from a git checkout."""
    if not (ROOT / ".git").exists() or not which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip() or None


def train_model(
    graphs: list[Path],
    embeddings: Path,
    questions: Path,
    images: Path,
    settings: dict[str, Any],
    seed: int,
    folder: Path,
    checkpoints: Path | None = None,
    checkpoint_seconds: float = float("inf"),
) -> None:
    """`checkpoints` is a folder for this version of the code. Under torchrun, work is shared."""
    model_settings, training = ModelSettings.pick(settings), TrainingSettings.pick(settings)
    model_settings.check(str(folder))
    device = choose_device(training.device)
    kernel = choose_kernel(training.kernel, device)
    data = {path.stem: sha256(path) for path in (*graphs, embeddings, questions, images)}
    name = digest([asdict(model_settings), asdict(training), seed, data, device.type, kernel])
    checkpoint = Checkpoint(checkpoints and checkpoints / f"{name}.pt", checkpoint_seconds)
    commit = _commit()
    vocabulary, vectors = read_embeddings(embeddings)
    tables = DualGraphs(*map(read_table, graphs))
    material = Material(tables, vocabulary, questions, images, model_settings, training, seed)

    torch.manual_seed(seed)
    network = build_network(model_settings, vectors, len(material.answers), kernel)
    outside = 0 if network.points else material.outside_answer_list
    log.info(
        f"training on {material.given - outside:,} given questions on {device.type}; {outside:,} "
        f"more have none of the {len(material.answers):,} commonest answers"
    )
    holdout = material.holdout()
    with joined(device) as team:
        questions_of = partial(material.epoch, network.points)
        history = fit(network.to(device), questions_of, holdout, training, seed, checkpoint, team)
    if not team.leads:
        return
    temperature = fit_temperature(network, holdout) if training.calibrate else 1.0

    seconds = sum(epoch.seconds for epoch in history)
    record = {
        "settings": asdict(model_settings) | asdict(training),
        "seed": seed,
        "device": device.type,
        "kernel": kernel if network.uses_kernel else None,
        "threads": torch.get_num_threads(),
        "devices": team.size,
        "commit": commit,
        "versions": {name: version(name) for name in ("dmgnn", "torch")},
        "data_sha256": data,
        "parameters": sum(each.numel() for each in network.parameters() if each.requires_grad),
        "questions": material.given - outside,
        "questions_outside_answer_list": outside,
        "questions_per_second": sum(epoch.questions for epoch in history) / seconds,
        "started": checkpoint.started,
        "finished": time.time(),
        "seconds": checkpoint.seconds,
        "resumes": checkpoint.resumes,
        "best_epoch": best_epoch(history) + 1,
        "history": [epoch._asdict() for epoch in history],
    }
    write_json(folder / "training.json", record)
    seen = {role: image_ids(images, role).to_pylist() for role in (TRAIN, HOLDOUT)}
    Model(model_settings, network, vocabulary, material.answers, seen, temperature).save(folder)
