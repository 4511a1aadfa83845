import numpy as np
import pytest
import torch
import yaml

from dmgnn.bench.baseline import Form, plain_network
from dmgnn.kernels.reference import PARAMETERS
from dmgnn.models.explaining.attention import explain
from tests.examples import SCENES, examples_of, random_questions, small_network
from tests.models import paper
from tests.scenes import AWKWARD, REPOSITORY, real_scenes


def all_logits(network, examples, batch=1000, per_image=None):
    plan = examples.plan(batch, 10**7, per_image)
    order = np.concatenate([selection.questions for selection in plan]).argsort()
    return torch.cat([network(examples, selection) for selection in plan])[order]


@pytest.mark.parametrize(("kernel", "width"), [("numba", 6), ("numba", 10), ("scatter", 300)])
@torch.no_grad()
def test_the_network_computes_the_papers_equations(kernel, width):
    network, questions = small_network(kernel, width), random_questions(SCENES)
    network.attention.null_row.normal_()
    expected = torch.stack([paper.logits(network, SCENES[n], text) for n, text in questions])
    found = all_logits(network, examples_of(SCENES, questions))
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-5)


CONFIG = yaml.safe_load((REPOSITORY / "config" / "config.yaml").read_text())


@pytest.mark.parametrize("name", [*CONFIG["ablation"][1:], "no-messages"])
@torch.no_grad()
def test_each_ablation_computes_its_equations(name):
    changes = {key: value for key, value in CONFIG["models"][name].items() if key != "like"}
    network, questions = small_network(**changes), random_questions(SCENES)[:25]
    expected = torch.stack([paper.logits(network, SCENES[n], text) for n, text in questions])
    examples = examples_of(SCENES, questions)
    torch.testing.assert_close(all_logits(network, examples), expected, rtol=1e-4, atol=1e-4)
    assert network.settings != small_network().settings


@torch.no_grad()
def test_an_explanation_is_torchs_attention():
    network, scene, question = small_network(), SCENES[-2], "what is on the red table"
    examples = examples_of([SCENES[0], scene], [(1, question)])
    scores, found = explain(network, examples, *examples.plan(1, 1))
    logits, weights = paper.logits_and_attention(network, scene, question)
    torch.testing.assert_close(scores.logits[0], logits, rtol=0, atol=1e-5)
    attributes, in_order = iter(found.attributes), list(found.relations)
    for weight, entry in zip(found.objects, scene["objects"].values(), strict=True):
        in_order += [weight, *(next(attributes) for _ in entry["attributes"])]
    assert in_order == pytest.approx(weights[1:].tolist(), abs=1e-5)


@pytest.mark.parametrize("kernel", ["numba", "scatter"])
@pytest.mark.parametrize("real", [False, True])
@torch.no_grad()
def test_a_batch_answers_as_its_images_do_one_by_one(kernel, real):
    scenes = list(real_scenes().values())[:12] if real else SCENES
    network, examples = small_network(kernel), examples_of(scenes, random_questions(scenes))
    together, alone = all_logits(network, examples), all_logits(network, examples, batch=1)
    torch.testing.assert_close(together, alone, rtol=0, atol=1e-5)
    assert torch.equal(together.argmax(1), alone.argmax(1))


@pytest.mark.parametrize("library", ["torch", "PyG"])
def test_every_gradient_is_that_of_the_plain_model(library):
    ours, examples = small_network(), examples_of(SCENES, random_questions(SCENES))
    plain = plain_network(ours, Form(library, compiled=False))
    all_logits(ours, examples).logsumexp(1).sum().backward()
    all_logits(plain, examples, per_image=1).logsumexp(1).sum().backward()
    for name, parameter in ours.named_parameters():
        module, _, last = name.rpartition(".")
        if last in PARAMETERS:
            parts = plain.get_submodule(module).gru.parts(last)
            expected = torch.stack([part.grad for part in parts]).view_as(parameter)
        else:
            expected = plain.get_parameter(name).grad
        assert expected.abs().max() > 0, name
        torch.testing.assert_close(
            parameter.grad, expected, rtol=0, atol=1e-4 * expected.abs().max()
        )


@pytest.mark.parametrize("kernel", ["numba", "scatter"])
@pytest.mark.parametrize("name", ["empty", "isolated"])
def test_a_batch_with_no_messages_trains(kernel, name):
    network = small_network(kernel)
    all_logits(network, examples_of([AWKWARD[name]], [(0, "what is")])).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
