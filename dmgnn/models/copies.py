"""A copy of its graph for each question, as flat indices. Nothing is padded but the words.

Models whose steps depend on the question work on these. A graph's nodes are the scene itself,
then its objects, then its distinct predicates. A row ties a label to its node: an object has its
name and attributes, the scene its location and weather, a predicate just itself.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dmgnn.graphs.batches import Selection
from dmgnn.graphs.store import GraphBatch
from dmgnn.ragged import Ints, owners, pick_runs, pointers

NAME, ATTRIBUTE, PREDICATE = range(3)  # the kinds of row
KINDS = 3


class Layout(NamedTuple):
    """Graphs side by side; everything is sorted by graph."""

    node_ptr: Ints  # [graphs + 1]; each graph's first node is its scene
    row_ptr: Ints  # [graphs + 1]
    edge_ptr: Ints  # [graphs + 1]
    row_node: Ints  # [rows], ascending
    row_label: Ints  # [rows] among the batch's labels
    row_kind: Ints  # [rows]
    row_group: Ints  # [rows]: the first row of its graph with the same label
    edge_nodes: Ints  # [3, relations]: subject, object and predicate


class Copies(NamedTuple):
    layout: Layout  # with a graph for each question
    nodes: Ints  # what each copies, in the layout of the batch's images
    edges: Ints


def lay_out(graphs: GraphBatch, images: int) -> tuple[Layout, Ints]:
    """Also gives each object's node."""
    parts, labels = graphs.parts, len(graphs.parts.labels)
    keys, relation_key = np.unique(
        graphs.relation_image * labels + parts.predicates, return_inverse=True
    )
    key_image, key_label = np.divmod(keys, max(labels, 1))
    node_image = np.concatenate([np.arange(images), graphs.object_image, key_image])
    place = node_image.argsort(kind="stable").argsort()
    scenes, objects, predicates = np.split(place, [images, images + len(graphs.object_image)])
    node_ptr = np.append(scenes, len(place))

    rows = (
        (objects, parts.names, NAME),
        (objects[parts.attribute_objects], parts.attributes, ATTRIBUTE),
        (scenes[owners(parts.context.ptr)], parts.context.values, ATTRIBUTE),
        (predicates, key_label, PREDICATE),
    )
    table = np.concatenate([[node, label, np.full_like(node, k)] for node, label, k in rows], 1)
    row_node, row_label, row_kind = table[:, table[0].argsort(kind="stable")]
    edge_ptr = pointers(np.bincount(graphs.relation_image, minlength=images))
    edge_nodes = np.stack([*objects[parts.ends], predicates[relation_key]])
    row_ptr = np.searchsorted(row_node, node_ptr)
    keys = owners(row_ptr) * labels + row_label
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    of_rows = row_node, row_label, row_kind, firsts[group]
    return Layout(node_ptr, row_ptr, edge_ptr, *of_rows, edge_nodes), objects


def copy_per_question(layout: Layout, selection: Selection) -> Copies:
    image = selection.question_image
    nodes, node_ptr = pick_runs(layout.node_ptr, image)
    rows, row_ptr = pick_runs(layout.row_ptr, image)
    edges, edge_ptr = pick_runs(layout.edge_ptr, image)
    shift = node_ptr[:-1] - layout.node_ptr[image]
    copied = Layout(
        node_ptr,
        row_ptr,
        edge_ptr,
        layout.row_node[rows] + shift[owners(row_ptr)],
        layout.row_label[rows],
        layout.row_kind[rows],
        layout.row_group[rows] + np.arange(len(rows)) - rows,
        layout.edge_nodes[:, edges] + shift[owners(edge_ptr)],
    )
    return Copies(copied, nodes, edges)
