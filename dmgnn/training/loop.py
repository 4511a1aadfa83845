"""The training loop, which keeps the epoch that does best on the set-aside images."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Labelled
from dmgnn.models.network import Network
from dmgnn.progress import progress_bar
from dmgnn.settings import TrainingSettings
from dmgnn.training.inference import best_answers, mean_loss
from dmgnn.training.step import Trainer

log = logging.getLogger(__name__)

_DECAY = 0.2
_WARM_UP = 0.02  # of the training; this and the next are for the linear schedule
_COOL_DOWN = 0.7
_STEPS_PER_LOOK = 50  # looking at the loss waits for the device


class Epoch(NamedTuple):
    loss: float
    holdout_accuracy: float  # percent
    learning_rate: float  # at its end
    seconds: float  # of training, without the holdout
    questions: int


def learning_rate(settings: TrainingSettings, progress: float) -> float:
    """`progress` is the share of the whole training that is done."""
    if settings.schedule == "linear":
        rising, falling = 0.1 + progress / _WARM_UP, (1 - progress) / _COOL_DOWN
        return settings.learning_rate * min(rising, 1, falling)
    return settings.learning_rate * _DECAY ** sum(progress >= point for point in settings.decay_at)


def best_epoch(history: list[Epoch]) -> int:
    """Counted from 0; the earliest of equals."""
    return int(np.argmax([epoch.holdout_accuracy for epoch in history]))


def holdout_accuracy(network: Network, holdout: Labelled) -> float:
    answers, _ = best_answers(network, holdout.examples)
    return 100 * float(np.mean(answers == holdout.targets))


def fit(
    network: Network,
    questions_of: Callable[[int], Labelled],
    holdout: Labelled,
    settings: TrainingSettings,
    seed: int,
) -> list[Epoch]:
    """Train `network` on each epoch's questions, and leave it with its best epoch's weights."""
    started = time.perf_counter()
    train = questions_of(0)
    network.count(train)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        seconds = time.perf_counter() - started
        accuracy = holdout_accuracy(network, holdout)
        return [Epoch(mean_loss(network, train), accuracy, 0.0, seconds, len(train.examples))]
    trainer = Trainer(network, settings)
    history: list[Epoch] = []
    best = {}
    for epoch in range(settings.epochs):
        if epoch:
            started = time.perf_counter()
            train = questions_of(epoch)
        loss, rate = _run_epoch(trainer, train, epoch, np.random.default_rng([seed, epoch]))
        seconds = time.perf_counter() - started
        accuracy = holdout_accuracy(network, holdout)
        history.append(Epoch(loss, accuracy, rate, seconds, len(train.examples)))
        log.info(
            f"epoch {epoch + 1}/{settings.epochs}: loss {loss:.3f}, holdout {accuracy:.1f}%, "
            f"{len(train.examples) / seconds:,.0f} questions/s"
        )
        if best_epoch(history) == epoch:
            best = {name: value.detach().clone() for name, value in network.named_parameters()}
    network.load_state_dict(network.state_dict() | best)
    return history


def _run_epoch(
    trainer: Trainer, train: Labelled, epoch: int, random: np.random.Generator
) -> tuple[float, float]:
    """Returns the mean loss and the last learning rate."""
    settings, (examples, targets) = trainer.settings, train
    limits = settings.batch_questions, settings.batch_messages, settings.questions_per_image
    plan = examples.plan(*limits, random, trainer.network.copies_graphs)
    trainer.network.train()
    total = torch.zeros((), dtype=torch.float64, device=trainer.network.device)
    title, seen = f"epoch {epoch + 1}/{settings.epochs}", 0
    with progress_bar(title, " questions", len(examples)) as bar:
        for step, selection in enumerate(plan, 1):
            progress = (epoch + (step - 1) / len(plan)) / settings.epochs
            rate = learning_rate(settings, progress)
            trainer.set_learning_rate(rate)
            total += trainer.step(examples, targets, selection)
            seen += len(selection.questions)
            bar.update(len(selection.questions))
            if step % _STEPS_PER_LOOK == 0 or step == len(plan):
                loss = total.item() / seen
                if not math.isfinite(loss):
                    raise DmgnnError(
                        f"the loss became {loss} by step {step} of {title}; lower learning_rate"
                    )
                bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
    return loss, rate
