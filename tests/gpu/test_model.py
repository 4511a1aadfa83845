"""The whole model on a real card."""

import numpy as np
import pytest
import torch

from dmgnn.models.folder import Model
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.text import Vocabulary
from dmgnn.training.inference import best_answers
from dmgnn.training.step import Trainer
from tests.examples import ANSWERS, SCENES, SIZES, examples_of, random_questions, small_network
from tests.scenes import WORDS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

EXAMPLES = examples_of(SCENES, random_questions(SCENES))
TARGETS = np.arange(len(EXAMPLES)) % ANSWERS
PLAN = EXAMPLES.plan(16, 10**6, random=np.random.default_rng(0))

each_kernel = pytest.mark.parametrize("kernel", ["scatter", "triton"])
each_precision = pytest.mark.parametrize("precision", ["float32", "bfloat16"])


def trainer_of(kernel, device, precision="float32", optimizer="adam", **settings):
    network = small_network(kernel, **settings).to(device)
    return Trainer(network, TrainingSettings(precision=precision, optimizer=optimizer))


def losses(trainer):
    return torch.stack([trainer.step(EXAMPLES, TARGETS, batch) for batch in PLAN * 3])


@each_kernel
@each_precision
def test_training_follows_the_cpu(kernel, precision):
    expected = losses(trainer_of("scatter", "cpu"))
    found = losses(trainer_of(kernel, "cuda", precision)).cpu()
    # cuDNN's LSTM multiplies in TF32.
    torch.testing.assert_close(
        found, expected, rtol=2e-3 if precision == "float32" else 3e-2, atol=0
    )


@each_kernel
@each_precision
def test_a_step_never_waits_for_the_device(kernel, precision):
    trainer = trainer_of(kernel, "cuda", precision)
    losses(trainer)  # compiles
    torch.cuda.set_sync_debug_mode("error")
    try:
        later = losses(trainer)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert later.isfinite().all()


@pytest.mark.parametrize("architecture", ["dmgnn-plus", "gat"])
@each_precision
def test_the_other_architectures_follow_the_cpu(architecture, precision):
    if architecture == "gat":
        pytest.importorskip("torch_geometric")
    settings = {"architecture": architecture, "optimizer": "muon"}
    expected = losses(trainer_of("scatter", "cpu", **settings))
    trainer = trainer_of("scatter", "cuda", precision, **settings)
    torch.testing.assert_close(losses(trainer).cpu(), expected, rtol=5e-2, atol=0)
    on_card = best_answers(trainer.network, EXAMPLES)[1]
    np.testing.assert_allclose(on_card, best_answers(trainer.network.cpu(), EXAMPLES)[1], atol=5e-3)


def test_a_model_trained_on_a_gpu_answers_on_a_cpu(tmp_path):
    trainer = trainer_of("scatter", "cuda")
    losses(trainer)
    answers = list(map(str, range(ANSWERS)))
    Model(ModelSettings(**SIZES), trainer.network, Vocabulary(WORDS), answers, {}).save(tmp_path)
    loaded = Model.load(tmp_path, torch.device("cpu"), "scatter").network
    confidences = [best_answers(network, EXAMPLES)[1] for network in (loaded, trainer.network)]
    np.testing.assert_allclose(*confidences, atol=2e-3)
