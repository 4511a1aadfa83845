"""What test_team.py measures in one process, and under torchrun in each of two."""

import sys
from pathlib import Path

import numpy as np
import torch

from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Labelled
from dmgnn.settings import TrainingSettings
from dmgnn.training.checkpoint import Checkpoint
from dmgnn.training.inference import best_answers
from dmgnn.training.loop import fit, holdout_accuracy
from dmgnn.training.step import Trainer
from dmgnn.training.team import joined
from tests.examples import ANSWERS, SCENES, examples_of, random_questions, small_network

EXAMPLES = examples_of(SCENES, random_questions(SCENES))
TARGETS = np.arange(len(EXAMPLES)) % ANSWERS
DATA = Labelled(EXAMPLES, TARGETS)
SETTINGS = TrainingSettings(epochs=2, batch_questions=32)


def gradients(team, architecture):
    """Of mixed batches, and of each graph alone, which leaves a process with nothing."""
    # Dropout is off: the processes draw their own masks, as two seeds would.
    network = small_network("scatter", architecture=architecture, steps=1).eval()
    trainer, found = Trainer(network, SETTINGS, team), []
    for selection in EXAMPLES.plan(32, 10**6, 4, np.random.default_rng(0)) + EXAMPLES.plan(99, 1):
        loss = trainer.backward(EXAMPLES, TARGETS, selection)
        grads = {k: v.grad.clone() for k, v in network.named_parameters() if v.grad is not None}
        found.append(grads | {"loss": loss})
    return found


def accuracies(team):
    """Where the network is right on all questions, on a third, and on one image's."""
    network = small_network("scatter", steps=1)
    answers, _ = best_answers(network, EXAMPLES)
    third = np.where(np.arange(len(answers)) % 3, answers + 1, answers)
    one = np.flatnonzero(EXAMPLES.images == 2)
    cases = [(EXAMPLES, answers), (EXAMPLES, third), (EXAMPLES.take(one), answers[one])]
    return [holdout_accuracy(network, Labelled(*case), team) for case in cases]


def trained(team, dropout, checkpoint=None, questions_of=lambda _: DATA):
    network = small_network("scatter", architecture="question-only", dropout=dropout)
    history = fit(network, questions_of, DATA, SETTINGS, 0, checkpoint, team)
    return [epoch[:2] for epoch in history], network.state_dict()


def resumed(team, path):
    def only_the_first(epoch):
        if epoch:
            raise DmgnnError("cut off")
        return DATA

    try:
        trained(team, 0.5, Checkpoint(path), only_the_first)
    except DmgnnError:
        return trained(team, 0.5, Checkpoint(path))


def measure(team):
    return {
        "gradients": {name: gradients(team, name) for name in ("dmgnn", "dmgnn-plus")},
        "accuracies": accuracies(team),
        "trained": trained(team, 0.0),
        "with dropout": trained(team, 0.5),
        "next draw": torch.rand(1),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with joined(torch.device("cpu")) as team:
        measured = measure(team) | {"resumed": resumed(team, folder / "checkpoint")}
        torch.save(measured, folder / f"{team.rank}.pt")
