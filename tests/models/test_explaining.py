"""Attention lands on the parts that a question is about."""

import random
from statistics import mean

import numpy as np
import pytest
import torch

import dmgnn
from dmgnn.models.explaining.attention import explain
from tests.archives import prepare, train
from tests.examples import examples_of, small_network
from tests.scenes import AWKWARD

THINGS = ["cup", "cat", "box", "bed", "hat", "pen", "rug", "car"]
COLOURS = ["red", "blue", "green", "pink", "grey"]


def stacks(seed):
    """Two things, each on another, in any order. Gives the graph and one of the two stacks."""
    rng = random.Random(seed)
    names, colours = rng.sample(THINGS, 4), rng.sample(COLOURS, 4)
    objects = {n: {"name": n, "attributes": [c]} for n, c in zip(names, colours, strict=True)}
    for top, bottom in (names[:2], names[2:]):
        objects[top]["relations"] = [{"name": "on", "object": bottom}]
    return {"objects": dict(rng.sample(list(objects.items()), 4))}, *names[:2], colours[0]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    def questions(prefix, images):
        return {
            f"{prefix}{n}{text}": {"imageId": str(n), "question": text, "answer": answer}
            for n, (_, top, bottom, colour) in zip(images, map(stacks, images), strict=True)
            for text, answer in ((f"what is on {bottom}", top), (f"colour of {top}", colour))
        }

    splits = {"train": range(600), "val": range(600, 602)}
    dataset = {
        "scenes": {name: {str(n): stacks(n)[0] for n in each} for name, each in splits.items()},
        "questions": {name: questions("q", each) for name, each in splits.items()},
        "extra": {name: questions("x", each[:1]) for name, each in splits.items()},
    }
    words = [*THINGS, *COLOURS, "what", "is", "on", "colour", "of"]
    return prepare(tmp_path_factory.mktemp("stacks"), dataset, words, width=24)


@pytest.mark.parametrize("architecture", ["dmgnn-plus", "gat"])
def test_a_trained_model_attends_to_what_answers_the_question(data, architecture):
    settings = {"layers": 2, "steps": 0, "object_hidden": 24, "question_hidden": 20, "heads": 2}
    settings |= {"epochs": 5, "batch_questions": 32, "learning_rate": 0.005, "dropout": 0}
    asker = dmgnn.load(train(data, architecture, architecture=architecture, **settings))
    hits = []
    for graph, top, bottom, colour in map(stacks, range(1000, 1030)):
        above, coloured = (
            asker.ask(graph, q) for q in (f"what is on {bottom}", f"colour of {top}")
        )
        hits.append(
            [
                above.text == top,
                above.objects[0].label in (top, bottom),
                above.relations[0].label == f"{top} → on → {bottom}",
                coloured.attributes[0].label == f"{top}: {colour}",
            ]
        )
    assert min(map(mean, zip(*hits, strict=True))) >= 0.85  # chance is at most a half


@pytest.mark.parametrize(
    "settings",
    [
        {"architecture": "gat"},
        {"architecture": "dmgnn-plus"},
        {"architecture": "dmgnn-plus", "hops": False, "pointing": False},
        {"architecture": "dmgnn", "graphs": "relation"},
    ],
)
@torch.no_grad()
def test_any_graph_gets_shares_and_the_scores_are_unchanged(settings):
    network = small_network("scatter", **settings).eval()
    for scene in AWKWARD.values():
        examples = examples_of([scene | {"weather": "red"}], [(0, "what is on the red table")])
        (selection,) = examples.plan(1, 1)
        scores, attention = explain(network, examples, selection)
        assert torch.equal(scores.logits, network.score(examples, selection).logits)
        store, shares = examples.graphs, np.concatenate(attention)
        sizes = [len(part) for part in (store.names, store.attributes, store.predicates)]
        assert [len(part) for part in attention[:3]] == sizes
        assert (shares >= 0).all()
        assert shares.sum() <= 1 + 1e-5
    assert not any(module._forward_hooks for module in network.modules())
