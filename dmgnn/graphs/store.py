"""Dual graphs held in memory as flat arrays, from which batches are cut."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray
from torch import Tensor

from dmgnn.devices import index_tensor, send
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.topology import first_relation_step, object_neighbours, relation_neighbours
from dmgnn.kernels.neighbours import Neighbours
from dmgnn.parquet import read_table
from dmgnn.ragged import Ints, Ragged, list_pointers, owners, pick_runs, pointers
from dmgnn.text import Vocabulary, tokenize


class SceneParts(NamedTuple):
    """What the host needs to copy a batch's graphs for each of their questions."""

    labels: Ints  # the batch's labels, as positions in the store's
    names: Ints  # [objects]; this and the next three among the batch's labels
    predicates: Ints  # [relations]
    attributes: Ints  # [attributes]
    context: Ragged  # by image
    attribute_objects: Ints  # [attributes]
    ends: Ints  # [2, relations]: subjects, then objects
    boxes: NDArray[np.float32]  # [objects, 4]


@dataclass(frozen=True)
class GraphBatch:
    """Graphs side by side. Its labels: the distinct names, predicates, attributes, contexts."""

    label_words: Tensor  # word ids, label after label
    label_ptr: Tensor  # [labels + 1]
    label_counts: tuple[int, ...]
    names: Tensor  # [objects] among the distinct names
    predicates: Tensor  # [relations] among the distinct predicates
    attributes: Tensor  # [attributes] among the distinct attributes
    attribute_objects: Tensor  # [attributes]
    object_graph: Neighbours  # edges are distinct predicates
    relation_graph: Neighbours  # edges are distinct names
    first_step: Neighbours  # this and the next two: see `first_relation_step`
    first_step_predicates: Tensor
    first_step_rows: Tensor
    object_image: Ints  # the graph that each belongs to
    relation_image: Ints
    attribute_image: Ints
    parts: SceneParts

    def to(self, device: torch.device) -> GraphBatch:
        """Moves the tensors. NumPy fields stay on the host, which plans attention from them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        moved: dict[str, Any] = {
            name: send(value, device) if isinstance(value, Tensor) else value.to(device)
            for name, value in values.items()
            if isinstance(value, Tensor | Neighbours)
        }
        return replace(self, **moved)


class GraphStore:
    def __init__(self, tables: DualGraphs, vocabulary: Vocabulary) -> None:
        def column(table: pa.Table, name: str) -> pa.Array:
            return table[name].combine_chunks()

        def numbers(table: pa.Table, name: str) -> Ints:
            values: Ints = column(table, name).flatten().to_numpy()
            return values

        self.labels: list[str] = []

        def labels(table: pa.Table, name: str) -> tuple[Ints, Ints]:
            lists = column(table, name)
            # Sorted, so that a batch's sums run in one order whatever other graphs are stored.
            distinct = lists.flatten().unique().sort()
            ids = pc.index_in(lists.flatten(), distinct).to_numpy() + len(self.labels)
            self.labels += distinct.to_pylist()
            return ids, list_pointers(lists)

        objects, relations, attributes = tables
        self.image_ids = column(objects, "image_id")
        self.names, self.object_ptr = labels(objects, "names")
        self.predicates, self.relation_ptr = labels(objects, "predicates")
        self.attributes, self.attribute_ptr = labels(attributes, "attributes")
        self.context = Ragged(*labels(objects, "context"))
        self.boxes = np.full((len(self.names), 4), np.nan, np.float32)
        if not objects["boxes"].null_count:  # format version 1 has none
            self.boxes[:] = numbers(objects, "boxes").reshape(-1, 4)
        self.attribute_objects = numbers(attributes, "objects")
        self.ends = np.stack([numbers(objects, "subjects"), numbers(objects, "objects")])
        self.incident = Ragged.from_arrow(column(relations, "incident").flatten())
        self.label_tokens, self.lexicon = tokenize(self.labels, vocabulary)
        self.label_words = self.lexicon.ids_of(self.label_tokens, keep_unknown=False)
        self.parts: Ints = 1 + np.diff(self.object_ptr + self.attribute_ptr + self.relation_ptr)
        # Per image and step, in both graphs.
        self.messages: Ints = relations["messages"].to_numpy() + 2 * np.diff(self.relation_ptr)

    @classmethod
    def read(cls, paths: list[Path], vocabulary: Vocabulary) -> GraphStore:
        """`paths` are in the order of `DualGraphs`."""
        return cls(DualGraphs(*map(read_table, paths)), vocabulary)

    def __len__(self) -> int:
        return len(self.image_ids)

    def find(self, image_ids: pa.ChunkedArray) -> Ints:
        """The position of each image, or -1."""
        positions: Ints = pc.index_in(image_ids, self.image_ids).fill_null(-1).to_numpy()
        return positions

    def labels_in(self, images: Ints) -> Ints:
        """Every occurrence of a label in those graphs."""
        kinds = (
            Ragged(self.names, self.object_ptr),
            Ragged(self.predicates, self.relation_ptr),
            Ragged(self.attributes, self.attribute_ptr),
            self.context,
        )
        return np.concatenate([kind.take(images).values for kind in kinds])

    def batch(self, images: Ints) -> GraphBatch:
        objects, object_ptr = pick_runs(self.object_ptr, images)
        relations, relation_ptr = pick_runs(self.relation_ptr, images)
        attributes, attribute_ptr = pick_runs(self.attribute_ptr, images)
        object_image, relation_image = owners(object_ptr), owners(relation_ptr)
        attribute_image = owners(attribute_ptr)

        context = self.context.take(images)
        stored = (self.names[objects], self.predicates[relations], self.attributes[attributes])
        distinct, ids = zip(
            *(np.unique(kind, return_inverse=True) for kind in (*stored, context.values)),
            strict=True,
        )
        names, predicates, values, context_ids = ids
        labels, label_counts = np.concatenate(distinct), tuple(map(len, distinct))
        starts = pointers(np.array(label_counts))
        words = self.label_words.take(labels)
        attribute_objects = self.attribute_objects[attributes] + object_ptr[attribute_image]
        ends = self.ends[:, relations] + object_ptr[relation_image]
        local = self.incident.take(objects)
        shift = np.repeat(relation_ptr[object_image], local.lengths)
        incident = Ragged(local.values + shift, local.ptr)
        first_step, first_step_predicates, first_step_rows = first_relation_step(
            ends, names, predicates, incident, object_ptr
        )
        return GraphBatch(
            label_words=index_tensor(words.values),
            label_ptr=index_tensor(words.ptr),
            label_counts=label_counts,
            names=index_tensor(names),
            predicates=index_tensor(predicates),
            attributes=index_tensor(values),
            attribute_objects=index_tensor(attribute_objects),
            object_graph=object_neighbours(ends, predicates, object_ptr, relation_ptr),
            relation_graph=relation_neighbours(ends, names, incident, relation_ptr),
            first_step=first_step,
            first_step_predicates=index_tensor(first_step_predicates),
            first_step_rows=index_tensor(first_step_rows.ravel()),
            object_image=object_image,
            relation_image=relation_image,
            attribute_image=attribute_image,
            parts=SceneParts(
                labels,
                names,
                predicates + starts[1],
                values + starts[2],
                Ragged(context_ids + starts[3], context.ptr),
                attribute_objects,
                ends,
                self.boxes[objects],
            ),
        )
