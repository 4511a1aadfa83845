"""The synthetic demo dataset: random rooms, written as archives in GQA's layout."""

from __future__ import annotations

import json
import random
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from dmgnn.datasets.generated.knowledge import ATTRIBUTE_KINDS
from dmgnn.datasets.generated.records import question_records
from dmgnn.datasets.gqa import scene_rows
from dmgnn.datasets.sources import GQA_QUESTIONS, GQA_SCENES
from dmgnn.files import replacing
from dmgnn.parquet import row_batches

_NAMES = ["ball", "book", "bottle", "box", "chair", "cup", "lamp", "shelf", "table", "vase"]
_PREDICATES = ["on", "behind", "next to"]
_VALUES = {"color": 5, "material": 3}  # how many of each kind's values are used
_SIDE = 100  # pixels
_QUESTIONS_PER_IMAGE = 12
_VAL_SHARE = 0.1


def _random_scene(rng: random.Random) -> dict[str, Any]:
    names = rng.sample(_NAMES, rng.randint(3, 5))
    objects = {}
    for name in names:
        others = rng.sample([other for other in names if other != name], rng.choice([0, 1, 1, 2]))
        predicates = rng.sample(_PREDICATES, len(others))
        objects[name] = {
            "name": name,
            **{side: rng.randrange(1, _SIDE // 2) for side in "xywh"},
            "attributes": [rng.choice(ATTRIBUTE_KINDS[kind][:n]) for kind, n in _VALUES.items()],
            "relations": [
                {"name": predicate, "object": other}
                for predicate, other in zip(predicates, others, strict=True)
            ],
        }
    return {"width": _SIDE, "height": _SIDE, "objects": objects}


def _questions(scenes: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    batches = row_batches("scenes", scene_rows(scenes.items(), "demo", Counter()), 1024)
    return dict(question_records(batches, _QUESTIONS_PER_IMAGE, rng))


def _write_archive(path: Path, members: dict[str, str], splits: dict[str, Any]) -> None:
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for split, records in splits.items():
            # A ZipInfo's date is fixed, so equal seeds give equal bytes.
            member = zipfile.ZipInfo(members[split])
            archive.writestr(member, json.dumps(records), zipfile.ZIP_DEFLATED)


def write_demo(images: int, seed: int, scenes: Path, questions: Path) -> None:
    rng = random.Random(seed)
    in_val = round(images * _VAL_SHARE)
    graphs = {
        split: {f"synthetic-{number}": _random_scene(rng) for number in numbers}
        for split, numbers in {"train": range(in_val, images), "val": range(in_val)}.items()
    }
    _write_archive(scenes, GQA_SCENES.members, graphs)
    asked = {split: _questions(records, rng) for split, records in graphs.items()}
    _write_archive(questions, GQA_QUESTIONS.members, asked)
