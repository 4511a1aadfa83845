"""Reading the weights of a real forward pass, and sharing them out among a graph's parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from torch import Tensor

from dmgnn.models.copies import ATTRIBUTE, Layout
from dmgnn.models.explaining.shares import Attention, Floats
from dmgnn.ragged import Ints


@contextmanager
def outputs_of(modules: Iterable[Any]) -> Iterator[list[Any]]:
    """A list that fills as the modules are called."""
    seen: list[Any] = []
    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(lambda *call: seen.append(call[2])))
        yield seen


def mean_over_heads(weights: list[Tensor]) -> Floats:
    """And over the list, each of whose entries is [parts, heads]."""
    return np.mean([each.mean(1).cpu().numpy() for each in weights], axis=0)


def shared_out(
    layout: Layout, object_nodes: Ints, nodes: Floats, rows: Floats, relations: Floats
) -> Attention:
    """Weights of one graph's nodes, rows and relations, as shares of their total.

    A predicate's node stands for all of its relations, which divide its weight as they divide
    their own. The scene's node stands for nothing in particular, and its share is left out.
    """
    total = nodes.sum() + rows.sum() + relations.sum()
    is_attribute, of_scene = layout.row_kind == ATTRIBUTE, layout.row_node == 0
    nodes = nodes + np.bincount(layout.row_node, rows * ~is_attribute, len(nodes))
    predicates, claims = layout.edge_nodes[2], relations + np.finfo(np.float32).tiny
    inherited = nodes[predicates] * claims / np.bincount(predicates, claims)[predicates]
    attributes = rows[is_attribute & ~of_scene]
    parts = nodes[object_nodes], attributes, relations + inherited, rows[of_scene]
    return Attention(*(part / total for part in parts))
