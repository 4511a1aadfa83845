import resource
import signal

import pytest
import torch

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json
from dmgnn.training.step import Trainer
from dmgnn.training.train import train_model
from tests.archives import TINY, prepare, small_dataset

PLAIN = TINY | {"device": "cpu", "kernel": "scatter", "epochs": 3, "batch_questions": 48}
PLUS = PLAIN | {"architecture": "dmgnn-plus", "layers": 1, "optimizer": "muon"}
PLUS |= {"generated_questions": 1, "schedule": "linear", "calibrate": True}


class KilledError(Exception):
    pass


def kill():
    raise KilledError


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("data"), small_dataset())


@pytest.fixture
def train(paths, tmp_path, monkeypatch):
    """Returns the result, the number of resumes and of steps. `fault` comes in step `at`."""
    step = Trainer.step

    def run(settings=PLAIN, seed=0, data=paths, every=1000, at=None, fault=None, keep="kept"):
        steps = []

        def counted(*arguments):
            steps.append(None)
            if len(steps) == at:
                fault()
            return step(*arguments)

        monkeypatch.setattr(Trainer, "step", counted)
        tables, folder = (data.graphs, data.embeddings, data.questions, data.images), tmp_path / "m"
        train_model(*tables, settings, seed, folder, tmp_path / keep, every)
        record = read_json(folder / "training.json")
        files = [(folder / name).read_bytes() for name in ("weights.safetensors", "model.json")]
        curves = [epoch | {"seconds": None} for epoch in record["history"]]
        return (files, curves), record["resumes"], len(steps)

    return run


@pytest.mark.parametrize("settings", [PLAIN, PLUS], ids=["dmgnn", "dmgnn-plus"])
def test_a_resumed_training_ends_as_an_unbroken_one(train, settings):
    expected, _, steps = train(settings, keep="elsewhere")
    with pytest.raises(DmgnnError, match="stopped after step 2 of epoch 1/3"):
        train(settings, at=2, fault=lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(KilledError):
        train(settings, every=0, at=steps - 3, fault=kill)
    assert train(settings) == (expected, 2, 2)


def test_a_kill_loses_at_most_the_epoch_under_way(train):
    expected, _, steps = train(keep="elsewhere")
    with pytest.raises(KilledError):
        train(at=steps, fault=kill)
    assert train() == (expected, 1, steps / 3)


def test_only_the_same_settings_seed_and_data_resume(train, tmp_path):
    with pytest.raises(KilledError):
        train(every=0, at=3, fault=kill)
    dataset = small_dataset()
    dataset["questions"]["train"]["q0-0"]["question"] = "What is that?"
    assert train(data=prepare(tmp_path / "other", dataset))[1] == 0
    assert train(PLAIN | {"learning_rate": 0.01})[1] == 0
    assert train(seed=1)[1] == 0
    assert train()[1] == 1


def test_a_checkpoint_that_does_not_fit_leaves_the_last_one(train, tmp_path):
    expected, _, steps = train(keep="elsewhere")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size = next(tmp_path.glob("elsewhere/*")).stat().st_size

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size // 2, limits[1]))

    with pytest.raises(OSError, match="File too large"):  # noqa: PT012
        try:
            train(every=0, at=3, fault=fill_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(list(tmp_path.glob("kept/*"))) == 1
    assert train() == (expected, 1, steps - 2)


def test_weights_that_are_not_finite_are_never_saved(train, tmp_path, monkeypatch):
    def spoil(parameters, *_, **__):
        parameters[0].grad = torch.full_like(parameters[0], torch.nan)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", spoil)
    with pytest.raises(DmgnnError, match="weights were not finite after step 1 of epoch 1"):
        train(every=0)
    assert not list(tmp_path.glob("kept/*"))
