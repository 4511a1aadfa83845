"""Model folders with random weights, and `dmgnn predict`'s answers from them."""

import json

import torch

from dmgnn.cli.main import main
from dmgnn.models.folder import Model
from dmgnn.models.networks import build_network
from dmgnn.models.words import standardise
from dmgnn.settings import ModelSettings
from dmgnn.text import Vocabulary
from tests.examples import LISTED, SIZES
from tests.scenes import WORDS

GRAPH = {
    "width": 200,
    "height": 100,
    "objects": {
        "a": {
            **{"name": "man", "x": 10, "y": 10, "w": 40, "h": 80},
            "relations": [{"name": "near", "object": "b"}, {"name": "on", "object": "c"}],
        },
        "b": {"name": "dog", "x": 60, "y": 50, "w": 40, "h": 30, "attributes": ["small", "red"]},
        "c": {"name": "table", "x": 110, "y": 40, "w": 80, "h": 50, "attributes": ["blue"]},
    },
}


def untrained_model(folder, architecture="dmgnn-plus", answers=LISTED, **changes):
    """With no `answers`, it is a multiple-choice model."""
    torch.manual_seed(0)
    settings = ModelSettings(**SIZES | changes, architecture=architecture)
    network = build_network(settings, standardise(torch.randn(len(WORDS), 30)), len(answers))
    if architecture == "commonest":
        network.counts.uniform_(1, 2)
    seen = {"train": [], "holdout": []}
    Model(settings, network, Vocabulary(WORDS), list(answers), seen, temperature=1.5).save(folder)
    return folder


def predicted(model, folder, rows):
    """`rows` hold a `scene_graph`, a `question` and perhaps `choices`. Gives both columns."""
    files = {
        "scene-graphs": {str(n): row["scene_graph"] for n, row in enumerate(rows)},
        "questions": {
            str(n): {"imageId": str(n), "question": row["question"], "choices": row.get("choices")}
            for n, row in enumerate(rows)
        },
        "out": None,
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    options = [f"--{name}={folder / name}.json" for name in files]
    assert main(["predict", f"--model={model}", *options, "--confidence", "--kernel=scatter"]) == 0
    answers = json.loads((folder / "out.json").read_text())
    return [row["prediction"] for row in answers], [row["confidence"] for row in answers]
