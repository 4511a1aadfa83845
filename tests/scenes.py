"""Scenes for tests, and their messages worked out from the definition. Needs no JSON streaming."""

import json
import os
import random
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from dmgnn.datasets.gqa import scene_rows
from dmgnn.graphs.dual import dual_graphs
from dmgnn.graphs.store import GraphStore
from dmgnn.parquet import row_batches
from dmgnn.text import Vocabulary

REPOSITORY = Path(__file__).parent.parent
NAMES = ["man", "dog", "tennis ball", "table", "zzyzx"]
PREDICATES = ["on", "near", "to the left of"]
ATTRIBUTES = ["red", "small", "light blue"]
WORDS = [
    "man",
    "dog",
    "tennis",
    "ball",
    "table",
    "on",
    "near",
    "to",
    "the",
    "left",
    "of",
    "red",
    "small",
    "light",
    "blue",
    "what",
    "is",
]


def real_data(name):
    """A file of the real slices. Without them a test is skipped, except in CI, where it fails."""
    folders = (REPOSITORY.parent / "shared" / "data", REPOSITORY / "shared" / "data")
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"../shared/data/{name} is missing")


@cache
def real_scenes():
    with zipfile.ZipFile(real_data("gqa/sceneGraphs.zip")) as archive:
        return json.loads(archive.read("val_sceneGraphs.json"))


def scene(objects, pairs, seed=0):
    """A record in GQA's layout with that many objects, and a relation for each pair."""
    rng = random.Random(seed)
    entries = {
        f"o{position}": {
            "name": rng.choice(NAMES),
            **{side: rng.randrange(1, 100) for side in "xywh"},
            "attributes": rng.sample(ATTRIBUTES, rng.randrange(3)),
            "relations": [],
        }
        for position in range(objects)
    }
    for subject, target in pairs:
        relation = {"name": rng.choice(PREDICATES), "object": f"o{target}"}
        entries[f"o{subject}"]["relations"].append(relation)
    return {"width": 200, "height": 200, "objects": entries}


def random_scene(seed):
    rng = random.Random(seed)
    objects = rng.randrange(7)
    relations = rng.randrange(14) if objects else 0
    pairs = [(rng.randrange(objects), rng.randrange(objects)) for _ in range(relations)]
    return scene(objects, pairs, seed)


AWKWARD = {
    "empty": scene(0, []),
    "isolated": scene(3, []),
    "one relation": scene(2, [(0, 1)]),
    "trailing isolated": scene(5, [(0, 1), (1, 2)]),
    "self-loops": scene(2, [(0, 0), (0, 0), (0, 1), (1, 1)]),
    "parallel": scene(2, [(0, 1), (0, 1), (0, 1), (1, 0)]),
    "hub": scene(40, [(0, n) for n in range(1, 40)] + [(n, 0) for n in range(1, 30)]),
}


def store_of(scenes, words=WORDS):
    """`scenes` is a list of records, or a mapping of them by image id."""
    keyed = scenes if isinstance(scenes, dict) else {str(n): s for n, s in enumerate(scenes)}
    (batch,) = row_batches("scenes", scene_rows(keyed.items(), "test", Counter()), len(keyed))
    return GraphStore(dual_graphs(batch), Vocabulary(words))


def batch_of(scenes):
    return store_of(scenes).batch(np.arange(len(scenes)))


def relation_ends(scenes):
    """The (subject, object) of every relation, with objects counted through all the scenes."""
    ends, first = [], 0
    for record in scenes:
        position = {key: first + n for n, key in enumerate(record["objects"])}
        for key, entry in record["objects"].items():
            ends += [(position[key], position[edge["object"]]) for edge in entry["relations"]]
        first += len(position)
    return ends


def defined_messages(scenes, graph):
    """Per side, [3, messages] of receiver, edge and sender; an edge is a relation or an object."""
    ends = relation_ends(scenes)
    if graph == "object_graph":
        sides = [
            [(target, k, subject) for k, (subject, target) in enumerate(ends)],
            [(subject, k, target) for k, (subject, target) in enumerate(ends)],
        ]
    else:
        sides = [
            [
                (i, own[side], j)
                for i, own in enumerate(ends)
                for j, other in enumerate(ends)
                if j != i and own[side] in other
            ]
            for side in (0, 1)
        ]
    return [torch.tensor(side, dtype=torch.int64).view(-1, 3).T for side in sides]
