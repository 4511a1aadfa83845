"""The job that trains a generator: graphs and detections in, a generator folder out."""

from __future__ import annotations

import logging
import shutil
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from dmgnn.datasets.own.splits import draw
from dmgnn.datasets.roles import TRAIN, VAL, image_ids
from dmgnn.devices import index_tensor
from dmgnn.errors import DmgnnError
from dmgnn.files import read_json, write_json
from dmgnn.generation.annotations import commonest_labels, encoded, read_graphs
from dmgnn.generation.detections import read_detections
from dmgnn.generation.fitting import Targets, fit_heads, fit_motifs
from dmgnn.generation.frequencies import Frequencies
from dmgnn.generation.generator import DETECTOR, Generator
from dmgnn.generation.heads import LOOK_WIDTH, Heads, RegionBatch
from dmgnn.generation.motifs import Motifs
from dmgnn.models.words import read_embeddings
from dmgnn.parquet import read_table

log = logging.getLogger(__name__)


def _label_vectors(embeddings: Path, *lists: list[str]) -> list[Tensor]:
    """The mean of each label's words; zero for one that has no known word."""
    vocabulary, vectors = read_embeddings(embeddings)
    vectors = pad(vectors, (0, 0, 1, 0))  # the unknown word
    words = (vocabulary.encode(labels, keep_unknown=False) for labels in lists)
    return [
        embedding_bag(index_tensor(each.values), vectors, index_tensor(each.ptr[:-1]), mode="mean")
        for each in words
    ]


def _classes(detector: Path) -> list[str]:
    """The detector's, and a blank one for NO_CLASS."""
    named = read_json(detector / "config.json")["id2label"]
    return [*(named.get(str(at), "") for at in range(len(named))), ""]


def _reported(evaluated: list[Path], drawn_from: list[Path], shards: list[int]) -> set[str]:
    reported: set[str] = set()
    for questions in evaluated:
        asked = read_table(questions, ["image_id", "split"]).filter(pc.field("split") == VAL)
        reported.update(asked["image_id"].unique().to_pylist())
    remaining = iter(drawn_from)
    for count in shards:
        tables = (read_table(shard, ["image_id"]) for shard in islice(remaining, count))
        pictured = {image_id for table in tables for image_id in table[0].to_pylist()}
        reported.update(each for each, split in draw(pictured, 0).items() if split == VAL)
    return reported


def train_generator(
    graphs: list[Path],
    images: Path,
    embeddings: Path,
    detector: Path,
    detections: list[Path],
    settings: dict[str, Any],
    evaluated: list[Path],
    drawn_from: list[Path],
    shards: list[int],
    folder: Path,
) -> None:
    """It learns from no image that a dataset which uses it reports on.

    `evaluated` are their question tables. Those without questions draw a split of their pictures:
    `drawn_from` are their detections, and `shards` says how many are each one's.
    """
    torch.manual_seed(settings["seed"])
    reported = _reported(evaluated, drawn_from, shards)
    train_ids = [each for each in image_ids(images, TRAIN).to_pylist() if each not in reported]
    tables = read_graphs(graphs, train_ids)
    labels = commonest_labels(tables)
    by_id = {graph.image_id: graph for graph in encoded(tables, labels)}
    train = list(by_id.values())
    pictures = list(islice(read_detections(detections, by_id, copies=True), settings["pictures"]))
    if not pictures:
        raise DmgnnError(
            f"none of the {len(train):,} training graphs has a picture; a picture's file name, "
            "without its suffix, must be its image id"
        )
    seen = {regions.image_id for regions in pictures}
    log.info(
        f"training on {len(train):,} graphs, {len(seen):,} of them with a picture; "
        f"{len(image_ids(images, TRAIN)) - len(train_ids):,} are left out for being evaluated"
    )

    names, classes = _label_vectors(embeddings, labels.names, _classes(detector))
    regions = RegionBatch.of(pictures)
    targets = Targets.of(((p, by_id[p.image_id]) for p in pictures), len(labels.attributes))
    heads = Heads(names, classes, len(labels.attributes), regions.features.shape[1])
    heads.set_priors(train, regions.features)
    losses = {"heads": fit_heads(heads, regions, targets, settings["epochs"])}

    predicates = len(labels.predicates)
    motifs = Motifs(names, predicates, LOOK_WIDTH * settings["visual"])
    frequencies = Frequencies.count(train, len(names), predicates)
    generator = Generator(settings, labels, heads, motifs, frequencies)
    first_copies = {each.image_id: each for each in reversed(pictures)}
    objects = [generator.given_objects(graph, first_copies.get(graph.image_id)) for graph in train]
    losses["motifs"] = fit_motifs(motifs, train, objects, predicates, settings["epochs"])

    record = {"graphs": len(train), "pictures": len(seen), "losses": losses}
    write_json(folder / "training.json", record)
    write_json(folder / "images.json", list(by_id), indent=None)
    # Without their permissions: transformers saves weights that only their owner can read.
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(detector, folder / DETECTOR, ignore=hidden, copy_function=shutil.copyfile)
    generator.save(folder)
