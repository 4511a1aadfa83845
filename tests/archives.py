"""Small datasets in GQA's layout, taken through the package's data stages."""

import json
import random
import zipfile
from pathlib import Path
from types import SimpleNamespace

from dmgnn.datasets.ingest import ingest_questions, ingest_scenes
from dmgnn.datasets.sources import GQA_QUESTIONS, GQA_SCENES
from dmgnn.datasets.split import assign_roles
from dmgnn.graphs.dual import write_dual_graphs
from dmgnn.training.train import train_model
from dmgnn.vectors.embeddings import build_embeddings
from tests.scenes import NAMES, WORDS, random_scene

EXTRA_MEMBERS = {"train": "train_extra.json", "val": "val_extra.json"}
TINY = {"hidden": 8, "steps": 2, "question_hidden": 10, "epochs": 2, "batch_questions": 16}


def write_zip(path, members):
    """`members` holds bytes or text as they are, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            raw = isinstance(content, bytes | str)
            archive.writestr(name, content if raw else json.dumps(content))
    return path


def glove_text(words, width=6):
    rng = random.Random(0)
    return "".join(
        " ".join([word, *(f"{rng.gauss(0, 1):.4f}" for _ in range(width))]) + "\n" for word in words
    )


def small_dataset():
    """Records by kind and split: 40 train and 10 val images."""
    rng = random.Random(0)
    numbers = {"train": range(40), "val": range(40, 50)}

    def questions(prefix, split):
        return {
            f"{prefix}{image}-{n}": {
                "imageId": f"{image:03}",
                "question": f"What is {rng.choice(['on', 'near'])} the {rng.choice(NAMES)}?",
                "answer": rng.choice(NAMES),
            }
            for image in numbers[split]
            for n in range(3)
        }

    return {
        "scenes": {s: {f"{n:03}": random_scene(n) for n in numbers[s]} for s in numbers},
        "questions": {split: questions("q", split) for split in numbers},
        "extra": {split: questions("x", split) for split in numbers},
    }


def write_archives(folder, dataset):
    layouts = {
        "scenes": (GQA_SCENES.file, GQA_SCENES.members),
        "questions": (GQA_QUESTIONS.file, GQA_QUESTIONS.members),
        "extra": ("extra.zip", EXTRA_MEMBERS),
    }
    return {
        kind: write_zip(folder / file, {members[s]: dataset[kind][s] for s in members})
        for kind, (file, members) in layouts.items()
    }


def prepare(folder: Path, dataset, words=WORDS, common_words=1000, width=6):
    archives = write_archives(folder, dataset)
    names = ("scenes", "questions", "images", "embeddings")
    paths = SimpleNamespace(folder=folder, **{n: folder / f"{n}.parquet" for n in names})
    paths.graphs = [folder / f"{n}.parquet" for n in ("objects", "relations", "attributes")]
    ingest_scenes(archives["scenes"], GQA_SCENES.members, paths.scenes, folder / "scenes.json")
    sets = [
        {"extra": None, "members": GQA_QUESTIONS.members},
        {"extra": "extra", "members": EXTRA_MEMBERS},
    ]
    asked = [archives["questions"], archives["extra"]]
    ingest_questions(asked, sets, paths.questions, folder / "questions.json")
    assign_roles(paths.scenes, paths.questions, 0.25, paths.images, folder / "images.json")
    glove = folder / "glove.txt"
    glove.write_text(glove_text(words, width), encoding="utf-8")
    tables = (paths.scenes, paths.questions, paths.images)
    build_embeddings(glove, None, common_words, *tables, paths.embeddings, folder / "coverage.json")
    write_dual_graphs(paths.scenes, *paths.graphs)
    return paths


def train(paths, name="model", seed=0, **settings):
    folder = paths.folder / name
    tables = (paths.graphs, paths.embeddings, paths.questions, paths.images)
    train_model(*tables, TINY | {"device": "cpu"} | settings, seed, folder)
    return folder


def small_genome(images=60):
    """Visual Genome's and Visual7W's files by name. The last image has questions and no graph."""
    rng = random.Random(0)

    def graph(image):
        objects = [
            {"object_id": n, "names": [name], "x": n, "y": 0, "w": 5, "h": 5}
            for n, name in enumerate(rng.sample(NAMES, 3))
        ]
        relation = {"predicate": "ON A", "subject_id": 0, "object_id": 1}
        return {"image_id": image, "objects": objects, "relationships": [relation]}

    def asked():
        answer, *decoys = (f"The {name}." for name in rng.sample(NAMES, 4))
        question = f"What is on the {rng.choice(NAMES)}?"
        return {"question": question, "answer": answer, "multiple_choices": decoys}

    ids, splits = range(1, images + 1), ["train", "val", "train", "test"]
    red = [{"object_id": 0, "attributes": ["red"]}]
    return {
        "scene_graphs.json": [graph(n) for n in ids[:-1]],
        "image_data.json": [{"image_id": n, "width": 80, "height": 60} for n in ids],
        "attributes.json": [{"image_id": n, "attributes": red} for n in ids[:-1]],
        "question_answers.json": [{"id": n, "qas": [asked(), asked()]} for n in ids],
        "dataset_v7w_telling.json": {
            "images": [
                {"image_id": n, "split": splits[n % 4], "qa_pairs": [asked(), asked()]} for n in ids
            ]
        },
        "object_alias.txt": "dog,dogs\n",
        "relationship_alias.txt": "on,on a\n",
    }


def write_genome(folder, files):
    """Under their published names. Returns the paths by the keys of `files`."""
    paths = {}
    for name, content in files.items():
        if name.endswith(".txt"):
            paths[name] = folder / name
            paths[name].write_text(content, encoding="utf-8")
        else:
            stem = name.removesuffix(".json") if "v7w" in name else name
            paths[name] = write_zip(folder / f"{stem}.zip", {name: content})
    return paths
