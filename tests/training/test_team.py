"""Two gloo processes under the real torchrun, against one process."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from dmgnn.training.team import ALONE, deal
from tests.examples import examples_of
from tests.scenes import REPOSITORY, random_scene
from tests.training.in_team import EXAMPLES, measure


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", *local, "--nproc-per-node=2"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    program = ["-m", "tests.training.in_team", folder]
    subprocess.run(command + program, cwd=REPOSITORY, env=environment, check=True)
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.fixture(scope="module")
def one():
    return measure(ALONE)


def test_two_processes_give_the_gradients_of_one(one, two):
    for process in two:
        assert_close(process["gradients"], one["gradients"], rtol=1e-4, atol=1e-6)


def test_each_holdout_question_counts_once(one, two):
    third = 100 * (len(range(0, len(EXAMPLES), 3)) / len(EXAMPLES))
    assert two[0]["accuracies"] == two[1]["accuracies"] == one["accuracies"] == [100, third, 100]


def test_without_dropout_they_train_as_one(one, two):
    assert_close(two[0]["trained"], one["trained"], rtol=1e-3, atol=1e-5)


def test_with_dropout_they_draw_apart_and_keep_the_same_weights(two):
    assert two[0]["next draw"] != two[1]["next draw"]
    assert_close(two[0]["with dropout"], two[1]["with dropout"], rtol=0, atol=0)


def test_they_resume_to_the_weights_of_an_unbroken_training(two):
    assert_close(two[1]["resumed"], two[0]["with dropout"], rtol=0, atol=0)


@pytest.mark.parametrize("hands", [2, 3, 8])
def test_images_stay_whole_and_messages_are_balanced(hands):
    asked = [(image, "what") for image in range(64) for _ in range(1 + image % 3)]
    examples = examples_of([random_scene(seed) for seed in range(64)], asked)
    hand_of = deal(examples, np.arange(len(examples)), hands)
    images = [np.unique(examples.images[hand_of == hand]) for hand in range(hands)]
    assert sorted(np.concatenate(images)) == list(range(64))
    messages = [examples.graphs.messages[own].sum() for own in images]
    assert max(messages) < 1.05 * np.mean(messages)
