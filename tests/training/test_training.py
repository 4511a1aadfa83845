import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file

from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Labelled
from dmgnn.settings import TrainingSettings
from dmgnn.training.inference import best_answers
from dmgnn.training.loop import fit, learning_rate
from dmgnn.vectors.corpus import write_corpus
from tests.archives import prepare, small_dataset, train
from tests.examples import ANSWERS, SCENES, examples_of, random_questions, small_network
from tests.scenes import WORDS, scene


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("data"), small_dataset())


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def record(folder):
    return json.loads((folder / "training.json").read_text())


def test_equal_seeds_give_equal_weights(paths):
    assert weights(train(paths, "a")) == weights(train(paths, "b")) != weights(train(paths, seed=1))


def test_the_kernels_train_alike(paths):
    numba, scatter = (record(train(paths, kernel=kernel)) for kernel in ("numba", "scatter"))
    assert (numba["kernel"], scatter["kernel"]) == ("numba", "scatter")
    for ours, theirs in zip(numba["history"], scatter["history"], strict=True):
        assert ours["loss"] == pytest.approx(theirs["loss"], rel=1e-4)


def test_nothing_is_learned_from_holdout_or_val_images(tmp_path):
    """Rewriting all about those images, in every source, changes nothing that is learned."""

    def learned(name, dataset):
        # Past the cap, "secret" gets a vector only if it is taken for a training word.
        paths = prepare(tmp_path / name, dataset, [*WORDS, "secret"], common_words=2)
        corpus = paths.folder / "corpus.txt"
        write_corpus(paths.scenes, paths.questions, paths.images, corpus)
        model = train(paths, epochs=1)  # so that the holdout has no checkpoint to choose
        files = [model / name for name in ("weights.safetensors", "words.json", "answers.json")]
        return paths, [path.read_bytes() for path in (corpus, paths.embeddings, *files)]

    def rewritten(images):
        dataset = small_dataset()
        for split in ("train", "val"):
            for image in images & dataset["scenes"][split].keys():
                graph = dataset["scenes"][split][image] = scene(3, [(0, 1)])
                graph["objects"]["o0"] |= {"name": "secret", "attributes": ["secret"]}
            for source in ("questions", "extra"):
                for question in dataset[source][split].values():
                    if question["imageId"] in images:
                        question |= {"question": "What secret?", "answer": "secret"}
        return dataset

    def with_stray_question(dataset):
        stray = {"imageId": "045", "question": "A secret?", "answer": "secret"}
        dataset["extra"]["train"]["train question on a val image"] = stray
        return dataset

    paths, original = learned("original", small_dataset())
    roles = pl.read_parquet(paths.images)
    unseen = set(roles.filter(pl.col("role") != "train")["image_id"])
    assert learned("unseen", with_stray_question(rewritten(unseen)))[1] == original
    _, control = learned("control", rewritten({roles.filter(role="train")["image_id"][0]}))
    assert all(changed != before for changed, before in zip(control, original, strict=True))

    seen = json.loads((paths.folder / "model" / "images.json").read_text())
    assert seen == {role: roles.filter(role=role)["image_id"].to_list() for role in seen}
    assert list(seen) == ["train", "holdout"]


def test_graphs_over_the_budget_still_train(paths):
    folder = train(paths, "alone", batch_messages=1, epochs=1)
    assert record(folder)["questions"] == record(train(paths, epochs=1))["questions"]
    assert all(
        value.isfinite().all() for value in load_file(folder / "weights.safetensors").values()
    )


def test_extra_questions_and_the_answer_list(paths):
    both, own = (record(train(paths, epochs=1, use_extra_questions=use)) for use in (True, False))
    assert both["questions"] == 2 * own["questions"]
    capped = record(train(paths, epochs=1, answers=2))
    assert 0 < capped["questions_outside_answer_list"] == both["questions"] - capped["questions"]


def test_the_best_holdout_epoch_is_kept():
    examples = examples_of(SCENES, random_questions(SCENES))
    network = small_network(steps=1)
    targets = np.arange(len(examples)) % ANSWERS
    # The better that train is learned, the worse this holdout does.
    holdout = Labelled(examples, (targets + 1) % ANSWERS)
    settings = TrainingSettings(epochs=12, batch_questions=16, learning_rate=0.01, decay_at=())
    history = fit(network, lambda _: Labelled(examples, targets), holdout, settings, seed=0)
    accuracies = [epoch.holdout_accuracy for epoch in history]
    assert history[-1].loss < history[0].loss / 2
    assert max(accuracies) > accuracies[-1]
    kept = 100 * np.mean(best_answers(network, examples)[0] == holdout.targets)
    assert kept == pytest.approx(max(accuracies))


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [("object_encoder.messages.weight_hh", "no weight had been"), ("words.table", "the word vec")],
)
def test_a_loss_that_is_not_finite_stops_with_its_cause(spoilt, cause):
    examples, network = examples_of(SCENES, random_questions(SCENES)), small_network()
    network.state_dict()[spoilt][..., 0] = torch.nan
    data = Labelled(examples, np.zeros(len(examples), int))
    with pytest.raises(DmgnnError, match=f"the loss became nan at step 1 of epoch 1: {cause}"):
        fit(network, lambda _: data, data, TrainingSettings(), seed=0)


@pytest.mark.parametrize(
    "model",
    [{}, {"messages": "linear"}, {"architecture": "dmgnn-plus"}, {"architecture": "gat"}],
    ids=str,
)
def test_bfloat16_trains_close_to_float32(paths, model):
    full, half = (record(train(paths, precision=p, **model)) for p in ("float32", "bfloat16"))
    losses = [run["history"][-1]["loss"] for run in (full, half)]
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


def test_the_drafts_schedule():
    rates = [learning_rate(TrainingSettings(), done) for done in (0, 0.29, 0.3, 0.6, 0.99)]
    assert rates == pytest.approx([1e-3, 1e-3, 2e-4, 4e-5, 8e-6])


def test_training_imports_no_workflow_library():
    program = (
        "import sys, dmgnn.training.train, dmgnn.kernels.cpu.operation, dmgnn.kernels.scatter;"
        "print(sorted({'polars', 'mlflow', 'snakemake'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
