"""What the other architectures can answer once trained, through the real stages."""

import random
from collections import Counter

import pyarrow as pa
import pytest
import torch

from dmgnn.errors import DmgnnError
from dmgnn.evaluation.predict import predict
from dmgnn.graphs.batches import Examples, Labelled
from dmgnn.models.folder import Model
from dmgnn.models.networks import build_network
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.text import Vocabulary
from dmgnn.training.loop import fit
from tests.archives import prepare, small_dataset, train
from tests.examples import SIZES
from tests.scenes import WORDS, store_of

NAMES = ["ball", *(f"thing{number}" for number in range(80))]
COLORS = ["red", "blue", "green", "black"]
WEATHERS = ["cloudy", "sunny", "foggy"]
UNSEEN = ["otter", "violin", "kayak"]  # these have vectors
UNKNOWN = ["zorblat", "quuxium", "frobnitz"]  # and these have none
KNOWN = [*NAMES, *COLORS, *WEATHERS, *UNSEEN, "what", "is", "on", "the", "how", "weather", "color"]
PLUS = {
    "architecture": "dmgnn-plus",
    "hidden": 8,
    "steps": 1,
    "layers": 2,
    "question_hidden": 32,
    "object_hidden": 32,
    "heads": 2,
    "dropout": 0.0,
    "optimizer": "muon",
    "schedule": "linear",
    "learning_rate": 0.01,
    "batch_questions": 32,
    "epochs": 4,
}


def room(rng, names):
    """Two things, each on another, with a question of each sort."""
    a, b, c, d = names
    objects = {name: {"name": name, "attributes": [rng.choice(COLORS)]} for name in sorted(names)}
    for upper, lower in ((a, b), (c, d)):
        objects[upper]["relations"] = [{"name": "on", "object": lower}]
    weather = rng.choice(WEATHERS)
    asked = {
        f"What is on the {b}?": a,
        f"What is the {c} on?": d,
        f"What color is the {a}?": objects[a]["attributes"][0],
        "How is the weather?": weather,
    }
    return {"objects": objects, "weather": weather}, asked


@pytest.fixture(scope="module")
def plus(tmp_path_factory):
    rng, dataset = random.Random(0), small_dataset()
    for split, count in (("train", 300), ("val", 5)):
        rooms = {f"{split}{n}": room(rng, rng.sample(NAMES, 4)) for n in range(count)}
        dataset["scenes"][split] = {key: scene for key, (scene, _) in rooms.items()}
        dataset["questions"][split] = {
            f"{key} {text}": {"imageId": key, "question": text, "answer": answer}
            for key, (_, asked) in rooms.items()
            for text, answer in asked.items()
        }
    paths = prepare(tmp_path_factory.mktemp("rooms"), dataset, KNOWN, width=24)
    return Model.load(train(paths, **PLUS), torch.device("cpu"))


def share_right(model, rooms):
    rows = [
        {"question_id": text, "image_id": str(n), "question": text, "answer": answer}
        for n, (_, asked) in enumerate(rooms)
        for text, answer in asked.items()
    ]
    store = store_of([scene for scene, _ in rooms], model.vocabulary.words)
    found = predict(model, store, pa.Table.from_pylist(rows))["prediction"].to_pylist()
    return sum(row["answer"] == each for row, each in zip(rows, found, strict=True)) / len(rows)


def test_plus_follows_relations_and_reads_the_weather(plus):
    rng = random.Random(1)
    assert share_right(plus, [room(rng, rng.sample(NAMES, 4)) for _ in range(30)]) > 0.95


@pytest.mark.parametrize("new", [UNSEEN, UNKNOWN])
def test_plus_answers_with_labels_that_it_never_saw(plus, new):
    assert not set(new) & set(plus.answers)
    rng, rooms = random.Random(1), []
    for _ in range(30):
        a, d = rng.sample(new, 2)
        scene, asked = room(rng, [a, *rng.sample(NAMES, 2), d])
        rooms.append((scene, {text: answer for text, answer in asked.items() if answer in new}))
    assert share_right(plus, rooms) > 0.9


@pytest.mark.parametrize("architecture", ["dmgnn-plus", "gat"])
def test_generated_questions_come_from_training_graphs_alone(tmp_path, architecture):
    def learned(name, rewritten):
        dataset = small_dataset()
        for split, scenes in dataset["scenes"].items():
            for image in filter(rewritten, scenes):
                for entry in dataset["scenes"][split][image]["objects"].values():
                    entry["name"] = "secret"
        paths = prepare(tmp_path / name, dataset)
        settings = PLUS | {"architecture": architecture, "epochs": 1, "generated_questions": 3}
        folder = train(paths, **settings)
        return folder, [(folder / f).read_bytes() for f in ("weights.safetensors", "answers.json")]

    folder, original = learned("original", lambda _: False)
    trained_on = Model.load(folder, torch.device("cpu")).seen_images["train"]
    assert learned("unseen", lambda image: image not in trained_on)[1] == original
    assert b"secret" in learned("control", lambda image: image in trained_on)[1][1]


def test_commonest_gives_each_opening_its_commonest_answer(tmp_path):
    dataset, rng = small_dataset(), random.Random(0)
    usual = {"What color is": "red", "What is the": "dog", "Is the man": "yes"}
    for question in dataset["questions"]["train"].values():
        opening = rng.choice([*usual, "Is the man"])
        answer = usual[opening] if rng.random() < 0.7 else rng.choice(["no", "blue", "man"])
        question |= {"question": f"{opening} {rng.choice(WORDS)}?", "answer": answer}
    folder = train(prepare(tmp_path, dataset), architecture="commonest", use_extra_questions=False)
    expected = {f"{opening} zebra?": answer for opening, answer in usual.items()} | {"Why?": "yes"}
    model = Model.load(folder, torch.device("cpu"))
    assert share_right(model, [({"objects": {}}, expected)]) == 1


def multiple_choice(rng, count, wrong):
    """The right choice is the colour of the picture's one thing."""
    colors = rng.choices(COLORS, k=count)
    scenes = [{"objects": {"0": {"name": "ball", "attributes": [color]}}} for color in colors]
    rows = []
    for n, color in enumerate(colors):
        choices = [color, *rng.sample([each for each in wrong if each != color], 2 + n % 2)]
        choices = [f"{each.title()}." for each in rng.sample(choices, len(choices))]
        row = {"question_id": str(n), "image_id": str(n), "question": "What color?"}
        rows.append(row | {"answer": f"{color.title()}.", "choices": choices})
    return store_of(scenes, KNOWN), pa.Table.from_pylist(rows)


@pytest.mark.parametrize(
    ("architecture", "wrong", "low", "high"),
    [
        ("dmgnn", COLORS, 0.95, 1),
        ("dmgnn-plus", COLORS, 0.95, 1),
        ("gat", COLORS, 0.95, 1),
        ("question-only", COLORS, 0.15, 0.45),
        ("choices-only", NAMES, 0.95, 1),
    ],
)
def test_choices_are_scored_by_their_words(architecture, wrong, low, high):
    rng, vocabulary = random.Random(0), Vocabulary(KNOWN)
    store, questions = multiple_choice(rng, 200, wrong)
    examples = Examples.of(store, questions, vocabulary)
    data = Labelled(examples, examples.answers.find(questions["answer"]))
    torch.manual_seed(0)
    settings = ModelSettings(**SIZES | {"architecture": architecture, "steps": 1})
    network = build_network(settings, torch.randn(len(KNOWN), 10), answers=0)
    training = TrainingSettings(epochs=9, batch_questions=20, learning_rate=0.01, decay_at=())
    fit(network, lambda _: data, data, training, seed=0)

    model, (store, questions) = (
        Model(settings, network, vocabulary, [], {}),
        multiple_choice(rng, 100, wrong),
    )
    rewritten = [[each.upper() for each in row] for row in questions["choices"].to_pylist()]
    questions = questions.drop_columns("choices").append_column("choices", pa.array(rewritten))
    found = predict(model, store, questions)["prediction"].to_pylist()
    assert all(each in choices for each, choices in zip(found, rewritten, strict=True))
    right = Counter(
        a == b.upper() for a, b in zip(found, questions["answer"].to_pylist(), strict=True)
    )
    assert low <= right[True] / 100 <= high
    with pytest.raises(DmgnnError, match="picks among choices"):
        predict(model, store, questions.drop_columns("choices"))
