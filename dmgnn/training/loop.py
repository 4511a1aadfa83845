"""The training loop, which keeps the epoch that does best on the set-aside images."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from dmgnn.errors import DmgnnError
from dmgnn.files import digest
from dmgnn.graphs.batches import Labelled
from dmgnn.models.network import Network
from dmgnn.progress import progress_bar
from dmgnn.settings import TrainingSettings
from dmgnn.training.checkpoint import Checkpoint, Epoch, Progress
from dmgnn.training.divergence import require_finite_losses, require_finite_weights
from dmgnn.training.inference import best_answers, mean_loss
from dmgnn.training.signals import deferred_signals
from dmgnn.training.step import Trainer
from dmgnn.training.team import ALONE, Team

log = logging.getLogger(__name__)

_DECAY = 0.2
_WARM_UP = 0.02  # of the training; this and the next are for the linear schedule
_COOL_DOWN = 0.7
_STEPS_PER_LOOK = 50  # looking at the loss waits for the device


def learning_rate(settings: TrainingSettings, progress: float) -> float:
    """`progress` is the share of the whole training that is done."""
    if settings.schedule == "linear":
        rising, falling = 0.1 + progress / _WARM_UP, (1 - progress) / _COOL_DOWN
        return settings.learning_rate * min(rising, 1, falling)
    return settings.learning_rate * _DECAY ** sum(progress >= point for point in settings.decay_at)


def best_epoch(history: list[Epoch]) -> int:
    """Counted from 0; the earliest of equals."""
    return int(np.argmax([epoch.holdout_accuracy for epoch in history]))


def holdout_accuracy(network: Network, holdout: Labelled, team: Team = ALONE) -> float:
    """Each question is answered by exactly one process."""
    examples, targets = holdout
    own, right = team.own(examples, np.arange(len(examples))), 0
    if len(own):
        right = int((best_answers(network, examples.take(own))[0] == targets[own]).sum())
    return 100 * (int(team.sum(torch.tensor(right))) / len(examples))


def fit(
    network: Network,
    questions_of: Callable[[int], Labelled],
    holdout: Labelled,
    settings: TrainingSettings,
    seed: int,
    checkpoint: Checkpoint | None = None,
    team: Team = ALONE,
) -> list[Epoch]:
    """Train `network` on each epoch's questions, and leave it with its best epoch's weights."""
    started = time.perf_counter()
    train = questions_of(0)
    network.count(train)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        seconds = time.perf_counter() - started
        accuracy = holdout_accuracy(network, holdout, team)
        return [Epoch(mean_loss(network, train), accuracy, 0.0, seconds, len(train.examples))]
    trainer, checkpoint = Trainer(network, settings, team), checkpoint or Checkpoint()
    progress = checkpoint.restore(trainer)
    history = progress.history
    if checkpoint.resumes:
        log.info(f"resuming after step {progress.steps} of epoch {len(history) + 1}")
    for epoch in range(len(history), settings.epochs):
        if epoch:
            started = time.perf_counter()
            train = questions_of(epoch)
        rate = _run_epoch(trainer, train, seed, progress, checkpoint, started)
        loss, seconds = progress.summed_loss / len(train.examples), progress.seconds
        accuracy = holdout_accuracy(network, holdout, team)
        history.append(Epoch(loss, accuracy, rate, seconds, len(train.examples)))
        log.info(
            f"epoch {epoch + 1}/{settings.epochs}: loss {loss:.3f}, holdout {accuracy:.1f}%, "
            f"{len(train.examples) / seconds:,.0f} questions/s"
        )
        best = progress.best
        if best_epoch(history) == epoch:
            best = {name: value.detach().clone() for name, value in network.named_parameters()}
        progress = Progress(history, best)
    network.load_state_dict(network.state_dict() | progress.best)
    return history


def _run_epoch(
    trainer: Trainer,
    train: Labelled,
    seed: int,
    progress: Progress,
    checkpoint: Checkpoint,
    started: float,
) -> float:
    """Takes the steps that `progress` lacks. Returns the last learning rate.

    It ends with a checkpoint, so that a signal need not wait for the holdout.
    """
    settings, team, (examples, targets) = trainer.settings, trainer.team, train
    epoch, earlier_seconds = len(progress.history), progress.seconds
    limits = settings.batch_questions, settings.batch_messages, settings.questions_per_image
    random = np.random.default_rng([seed, epoch])
    plan = examples.plan(*limits, random, trainer.network.copies_graphs)
    rates = [
        learning_rate(settings, (epoch + step / len(plan)) / settings.epochs)
        for step in range(len(plan))
    ]
    trainer.network.train()
    title = f"epoch {epoch + 1}/{settings.epochs}"
    seen = sum(len(selection.questions) for selection in plan[: progress.steps])
    losses: list[Tensor] = []  # since the last look
    with (
        deferred_signals() as signals,
        progress_bar(title, " questions", len(examples), seen) as bar,
    ):
        for step, selection in enumerate(plan[progress.steps :], progress.steps + 1):
            if team.size > 1:  # dropout of its own in each process, and no state to gather
                torch.manual_seed(int(digest([seed, epoch, step, team.rank]), 16))
            trainer.set_learning_rate(rates[step - 1])
            losses.append(trainer.step(examples, targets, selection))
            seen += len(selection.questions)
            bar.update(len(selection.questions))
            stop, due = team.any(bool(signals), checkpoint.is_due)
            save = stop or due or step == len(plan)
            if save or step % _STEPS_PER_LOOK == 0:
                looked, losses = torch.stack(losses).tolist(), []
                require_finite_losses(trainer, looked, epoch, step)
                for loss in looked:  # one by one, so that the sum is the same whenever it looks
                    progress.summed_loss += loss
                progress.steps = step
                progress.seconds = earlier_seconds + time.perf_counter() - started
                bar.set_postfix(loss=f"{progress.summed_loss / seen:.3f}", refresh=False)
            if save:
                require_finite_weights(trainer, epoch, step)
                checkpoint.save(trainer, progress)
            if stop:
                raise DmgnnError(f"stopped after step {step} of {title}; run again to resume")
    return rates[-1]
