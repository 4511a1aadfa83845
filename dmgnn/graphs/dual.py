"""Scenes to their object graphs, relation graphs and attributes."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row, open_table, schema, table_writer
from dmgnn.ragged import Ints, list_pointers, owners, pointers

log = logging.getLogger(__name__)

MAX_MESSAGES = 10_000_000  # per step in one relation graph; GQA's largest has about 116,000
SIDEWAYS = ("to the left of", "to the right of")  # nine in ten of GQA's relations


class DualGraphs(NamedTuple):
    """Three tables with a row per image, in the same order. Fields are named as their schemas."""

    object_graph: pa.Table
    relation_graph: pa.Table
    attributes: pa.Table


def _lists(ptr: Ints, values: Ints | pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(ptr, pa.int32()), values)


def _boxes(scenes: pa.RecordBatch, objects: pa.Array, object_ptr: Ints) -> pa.Array:
    """Corners as shares of the picture or, where its size is not given, of the boxes' extent."""
    x, y, w, h = (objects.field(side).to_numpy(zero_copy_only=False) for side in "xywh")
    corners, image = np.stack([x, y, x + w, y + h], 1), owners(object_ptr)
    extent = np.full((len(scenes), 2), np.finfo(np.float32).tiny, np.float32)
    np.fmax.at(extent, image, corners[:, 2:])
    given = np.stack([scenes[n].to_numpy(zero_copy_only=False) for n in ("width", "height")], 1)
    size = np.tile(np.where(given > 0, given, extent)[image], 2)
    shares = corners.clip(0, size) / size
    shares[np.isnan(shares).any(1)] = np.nan
    return _lists(4 * object_ptr, pa.array(shares.ravel()))


def _context(scenes: pa.RecordBatch) -> pa.Array:
    pairs = zip(scenes["location"].to_pylist(), scenes["weather"].to_pylist(), strict=True)
    return pa.array([[label for label in pair if label] for pair in pairs], pa.list_(pa.string()))


def dual_graphs(scenes: pa.RecordBatch) -> DualGraphs:
    objects, object_ptr = scenes["objects"].flatten(), list_pointers(scenes["objects"])
    relations, relation_ptr = scenes["relations"].flatten(), list_pointers(scenes["relations"])
    relation_image = owners(relation_ptr)
    ends = np.stack([relations.field(end).to_numpy() for end in ("subject", "object")], 1)
    ends = ends + object_ptr[relation_image, None]  # [relations, 2], counted through the batch

    touches = np.ones(ends.shape, bool)
    touches[:, 1] = ends[:, 0] != ends[:, 1]  # a self-loop touches its object once
    touched, toucher = ends[touches], np.nonzero(touches)[0]
    incident = (toucher - relation_ptr[relation_image[toucher]])[touched.argsort(kind="stable")]
    degree = np.bincount(touched, minlength=len(objects))
    messages = np.diff(pointers((degree[ends] - 1).sum(1))[relation_ptr])
    if messages.max(initial=0) > MAX_MESSAGES:
        raise DmgnnError(
            f"the relation graph of image {scenes['image_id'][messages.argmax()].as_py()!r} has "
            f"{messages.max():,} messages a step; the limit is {MAX_MESSAGES:,}"
        )

    attributes = objects.field("attributes")
    per_object_ptr = list_pointers(attributes)
    attribute_ptr = per_object_ptr[object_ptr]
    owner = owners(per_object_ptr) - object_ptr[owners(attribute_ptr)]
    columns = (
        {
            "names": _lists(object_ptr, objects.field("name")),
            "subjects": _lists(relation_ptr, relations.field("subject")),
            "predicates": _lists(relation_ptr, relations.field("predicate")),
            "objects": _lists(relation_ptr, relations.field("object")),
            "boxes": _boxes(scenes, objects, object_ptr),
            "context": _context(scenes),
        },
        {"incident": _lists(object_ptr, _lists(pointers(degree), incident)), "messages": messages},
        {
            "objects": _lists(attribute_ptr, owner),
            "attributes": _lists(attribute_ptr, attributes.flatten()),
        },
    )
    return DualGraphs(
        *(
            pa.table({"image_id": scenes["image_id"], **table}).cast(schema(name))
            for name, table in zip(DualGraphs._fields, columns, strict=True)
        )
    )


def check_size(scene: Row) -> None:
    """Refuses a scene row as `dual_graphs` would. Most are too small to need a look."""
    if 2 * len(scene["relations"]) ** 2 > MAX_MESSAGES:
        dual_graphs(pa.RecordBatch.from_pylist([scene], schema("scenes")))


def write_dual_graphs(
    scenes: Path, object_graph: Path, relation_graph: Path, attributes: Path
) -> None:
    paths = (object_graph, relation_graph, attributes)
    graphs = messages = largest = 0
    with ExitStack() as stack:
        writers = [
            stack.enter_context(table_writer(path, name))
            for path, name in zip(paths, DualGraphs._fields, strict=True)
        ]
        for batch in open_table(scenes).iter_batches(4096):
            tables = dual_graphs(batch)
            for writer, table in zip(writers, tables, strict=True):
                writer.write(table)
            counts = tables.relation_graph["messages"].to_numpy()
            graphs, messages = graphs + len(counts), messages + counts.sum()
            largest = max(largest, counts.max())
    log.info(
        f"{graphs:,} graphs; relation-graph messages a step: "
        f"{messages / graphs:,.0f} on average, {largest:,} at most"
    )
