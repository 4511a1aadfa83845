"""The training stage: Parquet tables in, a model folder out."""

from __future__ import annotations

import logging
import subprocess
import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from shutil import which
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import torch

from dmgnn.datasets.roles import HOLDOUT, TRAIN, image_ids, read_questions
from dmgnn.devices import choose_device
from dmgnn.errors import DmgnnError
from dmgnn.files import sha256, write_json
from dmgnn.graphs.batches import Examples
from dmgnn.graphs.store import GraphStore
from dmgnn.kernels.message_passing import choose_kernel
from dmgnn.models.folder import Model
from dmgnn.models.networks import DmGnn, build_network
from dmgnn.models.words import standardise
from dmgnn.parquet import read_table
from dmgnn.resources import ROOT
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.text import Vocabulary
from dmgnn.training.loop import Labelled, best_epoch, fit

log = logging.getLogger(__name__)


def commonest(answers: pa.ChunkedArray, limit: int) -> list[str]:
    """Ties are broken alphabetically, so that the order of the questions does not matter."""
    counts = pc.value_counts(answers).to_pylist()
    counts.sort(key=lambda entry: (-entry["counts"], entry["values"]))
    return [entry["values"] for entry in counts[:limit]]


def _answered(questions: Path, images: Path, role: str, with_extra: bool) -> pa.Table:
    columns = ["question_id", "image_id", "question", "answer"]
    table = read_questions(questions, images, role, columns, with_extra)
    table = table.filter(pc.field("answer").is_valid())
    if not len(table):
        raise DmgnnError(f"no {role} question has an answer")
    return table


def _read_embeddings(path: Path) -> tuple[Vocabulary, torch.Tensor]:
    table = read_table(path)
    vectors = torch.tensor(table["vector"].combine_chunks().flatten().to_numpy())
    return Vocabulary(table["word"].to_pylist()), standardise(vectors.view(len(table), -1))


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
) -> None:
    started = time.time()
    model_settings, training = ModelSettings.pick(settings), TrainingSettings.pick(settings)
    device = choose_device(training.device)
    kernel = choose_kernel(training.kernel, device)
    data = {path.stem: sha256(path) for path in (*graphs, embeddings, questions, images)}
    commit = _commit()
    vocabulary, vectors = _read_embeddings(embeddings)
    store = GraphStore.read(graphs, vocabulary)

    asked = _answered(questions, images, TRAIN, training.use_extra_questions)
    answers = commonest(asked["answer"], model_settings.answers)

    def labelled(table: pa.Table) -> Labelled:
        targets = pc.index_in(table["answer"], pa.array(answers)).fill_null(-1).to_numpy()
        return Labelled(Examples.of(store, table, vocabulary), targets)

    train = labelled(asked.filter(pc.field("answer").isin(answers)))
    holdout = labelled(_answered(questions, images, HOLDOUT, with_extra=False))
    outside = len(asked) - len(train.examples)
    log.info(
        f"training on {len(train.examples):,} questions on {device.type}; {outside:,} more "
        f"have none of the {len(answers):,} commonest answers"
    )

    torch.manual_seed(seed)
    network = build_network(model_settings, vectors, len(answers), kernel).to(device)
    history = fit(network, train, holdout, training, seed)

    seconds = sum(epoch.seconds for epoch in history)
    record = {
        "settings": asdict(model_settings) | asdict(training),
        "seed": seed,
        "device": device.type,
        "kernel": kernel if isinstance(network, DmGnn) else None,
        "threads": torch.get_num_threads(),
        "commit": commit,
        "versions": {name: version(name) for name in ("dmgnn", "torch")},
        "data_sha256": data,
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "questions": len(train.examples),
        "questions_outside_answer_list": outside,
        "questions_per_second": len(history) * len(train.examples) / seconds,
        "started": started,
        "finished": time.time(),
        "best_epoch": best_epoch(history) + 1,
        "history": [epoch._asdict() for epoch in history],
    }
    write_json(folder / "training.json", record)
    seen = {role: image_ids(images, role).to_pylist() for role in (TRAIN, HOLDOUT)}
    Model(model_settings, network, vocabulary, answers, seen).save(folder)
