"""What is in a dataset's scene and question tables."""

from __future__ import annotations

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.graphs.dual import dual_graphs
from dmgnn.parquet import open_table
from dmgnn.ragged import list_pointers

Section = dict[str, Any]
_LISTED = 8  # of the commonest answers


def _spread(sizes: Any) -> Section:
    return {"median": int(np.median(sizes)), "most": int(sizes.max()), "in all": int(sizes.sum())}


def graph_summary(scenes: Path) -> Section:
    sizes, boxes = [], 0
    labels: dict[str, set[str]] = {"names": set(), "attributes": set(), "predicates": set()}
    for batch in open_table(scenes).iter_batches(4096):
        objects, relations, attributes = dual_graphs(batch)
        lists = objects["names"], attributes["attributes"], objects["predicates"]
        for distinct, column in zip(labels.values(), lists, strict=True):
            distinct.update(column.combine_chunks().flatten().unique().to_pylist())
        lengths = [np.diff(list_pointers(column.combine_chunks())) for column in lists]
        sizes.append(np.stack([*lengths, relations["messages"].to_numpy()]))
        lefts = batch["objects"].flatten().field("x")
        boxes += len(lefts) - lefts.null_count
    per_graph = np.concatenate(sizes, axis=1)
    parts = zip(("objects", "attributes", "relations", "messages a step"), per_graph, strict=True)
    return {
        "graphs": per_graph.shape[1],
        **{name: _spread(counts) for name, counts in parts},
        "objects with a box": boxes,
        "distinct": {name: len(distinct) for name, distinct in labels.items()},
    }


def _shared_images(asked: pl.DataFrame) -> Section:
    images = {split: set(asked.filter(split=split)["image_id"]) for split in (TRAIN, HOLDOUT, VAL)}
    counts = {f"{a} and {b}": len(images[a] & images[b]) for a, b in combinations(images, 2)}
    return {pair: count for pair, count in counts.items() if count}


def question_summary(questions: Path, images: Path, listed_answers: int) -> Section:
    """Of the dataset's own questions. `listed_answers` is the length of a model's answer list."""
    asked = (
        pl.scan_parquet(questions, glob=False)
        .filter(pl.col("extra").is_null())
        .select("image_id", "split", "answer", has_choices=pl.col("choices").is_not_null())
        .join(pl.scan_parquet(images, glob=False), on="image_id", how="left")
        .collect()
    )
    used = asked.filter((pl.col("role") == VAL) == (pl.col("split") == VAL))
    by_role = {role: used.filter(role=role) for role in (TRAIN, HOLDOUT, VAL)}
    summary: Section = {
        "questions": len(asked),
        **{
            role: {"questions": len(part), "images": part["image_id"].n_unique()}
            for role, part in by_role.items()
        },
        "without an answer": asked["answer"].null_count(),
        "without a graph": asked["role"].null_count(),
        "left out for being on a val image": asked["role"].count() - len(used),
        "images shared between splits": _shared_images(asked),
    }
    if asked["has_choices"].any():
        return summary | {"multiple choice": int(asked["has_choices"].sum())}
    learned = Counter(by_role[TRAIN]["answer"].drop_nulls().sort())
    summary["distinct training answers"] = len(learned)
    summary["commonest"] = [answer for answer, _ in learned.most_common(_LISTED)]
    if len(reported := by_role[VAL]["answer"].drop_nulls()):
        listed = pl.Series(
            [answer for answer, _ in learned.most_common(listed_answers)], dtype=pl.String
        )
        covered = reported.is_in(listed.implode()).sum()
        summary["val answers among training's"] = 100 * int(covered) / len(reported)
    return summary
