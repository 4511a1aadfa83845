"""A network's answers to many questions, and how sure it should be of them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dmgnn.devices import on_device
from dmgnn.graphs.answers import NO_ANSWER
from dmgnn.graphs.batches import Examples, Labelled, Selection
from dmgnn.models.network import Network, Scores
from dmgnn.ragged import Ints
from dmgnn.training.step import summed_loss

BATCH_QUESTIONS = 512
BATCH_MESSAGES = 150_000
_TEMPERATURES = 2 ** np.linspace(-1, 2, 61)


def merged(scores: Scores, listed: int) -> tuple[Tensor, Tensor]:
    """Logits with one candidate per answer, and each candidate's answer.

    The first `listed` candidates are the answer list, in order.
    """
    logits, answers = scores.logits.float(), scores.answers
    columns = torch.arange(logits.shape[1], device=logits.device).expand_as(logits)
    if answers is None:
        return logits, columns
    others = answers[:, listed:].contiguous()
    ordered, order = others.sort(dim=1, stable=True)
    first = listed + order.gather(1, torch.searchsorted(ordered, others))
    in_list = (answers != NO_ANSWER) & (answers < listed)
    home = torch.where(in_list, answers, torch.cat([columns[:, :listed], first], 1))
    return torch.zeros_like(logits).scatter_add(1, home, logits.softmax(1)).log(), answers


def _scores(network: Network, examples: Examples) -> Iterator[tuple[Selection, Scores]]:
    network.eval()
    for selection in examples.plan(BATCH_QUESTIONS, BATCH_MESSAGES, copied=network.copies_graphs):
        yield selection, network.score(examples, selection)


@torch.inference_mode()
def best_answers(
    network: Network, examples: Examples, temperature: float = 1.0
) -> tuple[Ints, NDArray[np.float32]]:
    """Per question, the likeliest answer's position in the answer space, and its probability."""
    asked, answers, confidence = [], [], []
    for selection, scores in _scores(network, examples):
        logits, candidates = merged(scores, network.listed)
        best = (logits / temperature).softmax(1).max(1)
        asked.append(selection.questions)
        answers.append(candidates.gather(1, best.indices[:, None])[:, 0])
        confidence.append(best.values)
    restore = np.concatenate(asked).argsort()
    return torch.cat(answers).cpu().numpy()[restore], torch.cat(confidence).cpu().numpy()[restore]


@torch.inference_mode()
def mean_loss(network: Network, data: Labelled) -> float:
    losses = [
        summed_loss(scores, on_device(data.targets[selection.questions], scores.logits))
        for selection, scores in _scores(network, data.examples)
    ]
    return torch.stack(losses).sum().item() / len(data.examples)


@torch.inference_mode()
def fit_temperature(network: Network, holdout: Labelled) -> float:
    """The one under which the best answer's probability best predicts that it is right."""
    errors = torch.zeros(len(_TEMPERATURES), device=network.device)
    for selection, scores in _scores(network, holdout.examples):
        logits, candidates = merged(scores, network.listed)
        best = candidates.gather(1, logits.argmax(1, keepdim=True))[:, 0]
        right = (best == on_device(holdout.targets[selection.questions], best)).float()
        sureness = torch.stack([(logits / value).softmax(1).amax(1) for value in _TEMPERATURES])
        errors += (sureness - right).square().sum(1)
    return float(_TEMPERATURES[int(errors.argmin())])
