"""dmgnn-plus and the graph attention baseline, which both work on a copy of a graph a question."""

import copy
import random

import numpy as np
import pytest
import torch

from dmgnn.graphs.batches import Labelled
from dmgnn.models.copies import ATTRIBUTE, NAME, PREDICATE, copy_per_question, lay_out
from dmgnn.models.plus.sparse import Sparse
from dmgnn.models.reading import BothWays
from dmgnn.ragged import pointers
from dmgnn.training.step import summed_loss
from tests.examples import ANSWERS, SCENES, examples_of, random_questions, small_network
from tests.scenes import AWKWARD, real_scenes

both = pytest.mark.parametrize("architecture", ["dmgnn-plus", "gat"])


@torch.no_grad()
def beliefs(network, scenes, questions, batch=1000):
    """Per question, each answer's probability."""
    examples = examples_of(scenes, questions)
    texts, found = examples.answers.texts.to_pylist(), [{} for _ in questions]
    for selection in examples.plan(batch, 10**7):
        logits, answers = network.eval().score(examples, selection)
        answers = torch.arange(ANSWERS).expand_as(logits) if answers is None else answers
        for n, shares, row in zip(selection.questions, logits.softmax(1), answers, strict=True):
            for share, answer in zip(shares.tolist(), row.tolist(), strict=True):
                if share:
                    found[n][texts[answer]] = found[n].get(texts[answer], 0) + share
    return found


def alike(first, second):
    return all(a == pytest.approx(b, abs=1e-5) for a, b in zip(first, second, strict=True))


@both
@pytest.mark.parametrize("real", [False, True])
def test_an_answer_does_not_depend_on_the_batch(architecture, real):
    scenes = list(real_scenes().values())[:6] if real else SCENES
    network, questions = small_network(architecture=architecture), random_questions(scenes)[:40]
    assert alike(beliefs(network, scenes, questions), beliefs(network, scenes, questions, batch=1))


@both
def test_nor_on_the_order_of_the_objects(architecture):
    def shuffled(scene):
        entries = list(scene["objects"].items())
        return scene | {"objects": dict(random.Random(0).sample(entries, len(entries)))}

    network, questions = small_network(architecture=architecture), random_questions(SCENES)
    moved = list(map(shuffled, SCENES))
    assert alike(beliefs(network, SCENES, questions), beliefs(network, moved, questions))


@both
@pytest.mark.parametrize("boxes", [True, False])
def test_boxes_are_read_as_shares_of_the_picture(architecture, boxes):
    network, scene = small_network(architecture=architecture, boxes=boxes), AWKWARD["parallel"]
    scaled, moved = copy.deepcopy(scene) | {"width": 400}, copy.deepcopy(scene)
    for entry in scaled["objects"].values():
        entry |= {"x": 2 * entry["x"], "w": 2 * entry["w"]}
    moved["objects"]["o0"]["x"] += 60
    found = beliefs(network, [scene, scaled, moved], [(n, "what is left") for n in range(3)])
    assert alike([found[0]], [found[1]])
    assert alike([found[0]], [found[2]]) != boxes


@both
@pytest.mark.parametrize("name", ["empty", "isolated", "self-loops"])
def test_awkward_graphs_without_boxes_train(architecture, name):
    scene = copy.deepcopy(AWKWARD[name])
    for entry in scene["objects"].values():
        del entry["x"]
    network, examples = small_network(architecture=architecture), examples_of([scene], [(0, "is")])
    network.count(Labelled(examples, np.zeros(1, int)))
    scores = network.score(examples, examples.plan(9, 99)[0])
    summed_loss(scores, torch.tensor([0])).backward()
    gradients = [each.grad for each in network.parameters() if each.grad is not None]
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert any(gradient.any() for gradient in gradients)


def test_each_question_gets_its_own_graph_whole():
    scenes = [s | {"weather": "red"} if n % 2 else s for n, s in enumerate(SCENES)]
    examples = examples_of(scenes, random_questions(scenes))
    (selection,) = examples.plan(1000, 10**7, 3, np.random.default_rng(0))
    graphs = examples.graph_batch(selection)
    layout = copy_per_question(lay_out(graphs, len(selection.images))[0], selection).layout
    texts = [examples.graphs.labels[label] for label in graphs.parts.labels]
    held = [{NAME: [], ATTRIBUTE: [], PREDICATE: []} for _ in range(layout.node_ptr[-1])]
    for node, label, kind in zip(layout.row_node, layout.row_label, layout.row_kind, strict=True):
        held[node][kind].append(texts[label])
    for number, question in enumerate(selection.questions):
        scene, first = scenes[examples.images[question]], layout.node_ptr[number]
        node = {key: first + 1 + n for n, key in enumerate(scene["objects"])}
        assert held[first][ATTRIBUTE] == ["red"] * ("weather" in scene)
        expected = []
        for key, entry in scene["objects"].items():
            assert list(held[node[key]].values()) == [[entry["name"]], entry["attributes"], []]
            expected += [(node[key], node[r["object"]], [r["name"]]) for r in entry["relations"]]
        edges = layout.edge_nodes[:, layout.edge_ptr[number] : layout.edge_ptr[number + 1]]
        assert [(s, o, held[p][PREDICATE]) for s, o, p in edges.T] == expected
        assert ((first < edges) & (edges < layout.node_ptr[number + 1])).all()


@pytest.mark.parametrize("transposed", [False, True])
def test_the_sparse_product_and_its_gradients_are_the_dense_ones(transposed):
    rng, shape = np.random.default_rng(0), (9, 300)
    rows, columns = np.sort(rng.integers(8, size=400)), rng.integers(299, size=400)
    weights = torch.randn(400, requires_grad=True)
    dense = torch.zeros(shape).index_put((torch.tensor(rows), torch.tensor(columns)), weights, True)
    sparse = Sparse.of(rows, columns, weights, shape)
    if transposed:
        dense, sparse = dense.T, sparse.transposed()
    values = torch.randn(dense.shape[1], 5, requires_grad=True)
    found, expected = (
        (product, *torch.autograd.grad(product.sin().sum(), [weights, values]))
        for product in (sparse.times(values), dense @ values)
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_the_reader_is_a_bidirectional_lstm():
    reader, lstm = BothWays(3, 8), torch.nn.LSTM(3, 4, bidirectional=True)
    for name, value in lstm.named_parameters():
        way = reader.lstms[name.endswith("_reverse")]
        value.copy_(way.get_parameter(name.removesuffix("_reverse")))
    lengths = [3, 1, 7, 2]
    words = torch.randn(sum(lengths), 3)
    results = [lstm(question) for question in words.split(lengths)]
    expected = [final.view(1, -1) for _, (final, _) in results] + [each for each, _ in results]
    torch.testing.assert_close(reader(words, pointers(np.array(lengths))), torch.cat(expected))
