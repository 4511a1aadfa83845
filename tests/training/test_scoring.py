"""Candidates that share an answer, calibration, and the optimiser."""

import numpy as np
import pytest
import torch

from dmgnn.graphs.batches import Labelled
from dmgnn.models.network import Network, Scores, scores_of
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.training.inference import best_answers, fit_temperature, merged
from dmgnn.training.loop import learning_rate
from dmgnn.training.optimizers import Muon
from dmgnn.training.step import summed_loss
from tests.examples import SCENES, examples_of


@pytest.mark.parametrize("listed", [0, 3])
def test_an_answers_probability_is_the_sum_over_its_candidates(listed):
    rng = np.random.default_rng(0)
    answers = np.hstack([np.tile(np.arange(listed), (50, 1)), rng.integers(-1, 7, (50, 9))])
    raw = torch.randn(answers.shape, requires_grad=True)
    scores, targets = scores_of(raw, answers), rng.integers(7, size=50)
    weights = raw.detach().exp().numpy()
    totals = np.stack([(weights * (answers == answer)).sum(1) for answer in range(7)], 1)
    expected = totals / totals.sum(1, keepdims=True)

    logits, candidates = merged(scores, listed)
    for shares, row, wanted in zip(logits.softmax(1).detach(), candidates, expected, strict=True):
        found = dict(zip(row[shares > 0].tolist(), shares[shares > 0].tolist(), strict=True))
        assert found == pytest.approx({n: p for n, p in enumerate(wanted) if p}, abs=1e-6)

    right = expected[np.arange(50), targets]
    loss = summed_loss(scores, torch.tensor(targets))
    assert loss.item() == pytest.approx(-np.log(right[right > 0]).sum(), rel=1e-5)
    loss.backward()
    assert raw.grad.isfinite().all()
    assert (right == 0).any()
    assert not raw.grad[right == 0].any()


def test_the_temperature_undoes_overconfidence():
    torch.manual_seed(0)
    true = 2 * torch.randn(20_000, 7)

    class Overconfident(Network):
        def score(self, examples, selection):
            return Scores(2.5 * true[selection.questions])

    network = Overconfident(ModelSettings(), torch.zeros(1, 1), 7)
    examples = examples_of(SCENES, [(0, "what")] * len(true))
    targets = torch.multinomial(true.softmax(1), 1)[:, 0].numpy()
    temperature = fit_temperature(network, Labelled(examples, targets))
    assert temperature == pytest.approx(2.5, rel=0.06)
    answers, confidence = best_answers(network, examples, temperature)
    assert confidence.mean() == pytest.approx(np.mean(answers == targets), abs=0.01)


def test_muon_follows_torchs():
    torch.manual_seed(0)
    starts = [torch.randn(shape) for shape in [(16, 40), (40, 16), (24, 24)]]
    ours, theirs = ([torch.nn.Parameter(start.clone()) for start in starts] for _ in range(2))
    optimizers = [
        Muon(ours, 0.01, 0.1),
        torch.optim.Muon(theirs, 0.01, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(5):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for start, one, other in zip(starts, ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * (other - start).norm()  # theirs is in bfloat16


def test_the_linear_schedule():
    settings = TrainingSettings(schedule="linear", learning_rate=1)
    rates = [learning_rate(settings, done) for done in (0, 0.01, 0.02, 0.3, 0.65, 1)]
    assert rates == pytest.approx([0.1, 0.6, 1, 1, 0.5, 0])
