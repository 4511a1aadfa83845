"""Questions on test scenes, and small networks to answer them."""

import random

import pyarrow as pa
import torch

from dmgnn.graphs.batches import Examples
from dmgnn.models.networks import build_network
from dmgnn.models.words import standardise
from dmgnn.settings import ModelSettings
from dmgnn.text import Vocabulary
from tests.scenes import AWKWARD, WORDS, random_scene, store_of

SCENES = [*map(random_scene, range(8)), *AWKWARD.values()]
LISTED = ["yes", "no", "man", "red", "tennis ball", "left", "2"]
ANSWERS = len(LISTED)
SIZES = {"hidden": 10, "steps": 3, "question_hidden": 12, "heads": 3, "dropout": 0.0}
SIZES |= {"layers": 2, "object_hidden": 16, "learned_words": 10}


def random_questions(scenes, seed=0):
    """(image, text) pairs in no order: 1 to 20 words, some unknown, and one much-asked image."""
    rng = random.Random(seed)
    images = [n for n in range(len(scenes)) for _ in range(rng.randint(1, 4))] + [2] * 40
    rng.shuffle(images)
    return [(n, " ".join(rng.choices([*WORDS, "qqq"], k=rng.randint(1, 20)))) for n in images]


def examples_of(scenes, questions):
    columns = {
        "question_id": list(map(str, range(len(questions)))),
        "image_id": [str(image) for image, _ in questions],
        "question": [text for _, text in questions],
    }
    return Examples.of(store_of(scenes), pa.table(columns), Vocabulary(WORDS), LISTED)


def small_network(kernel="auto", width=6, **settings):
    torch.manual_seed(0)
    vectors = standardise(torch.randn(len(WORDS), width))
    return build_network(ModelSettings(**SIZES | settings), vectors, ANSWERS, kernel)
