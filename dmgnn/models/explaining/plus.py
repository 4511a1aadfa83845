"""Where dmgnn-plus attends: what it matches, reads, passes messages along and points at."""

from __future__ import annotations

import numpy as np

from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.copies import lay_out
from dmgnn.models.explaining.shares import Attention
from dmgnn.models.explaining.watching import mean_over_heads, outputs_of, shared_out
from dmgnn.models.network import Scores
from dmgnn.models.plus.layer import Hop
from dmgnn.models.plus.network import DmGnnPlus
from dmgnn.models.segments import sum_by


def explain_plus(
    network: DmGnnPlus, examples: Examples, selection: Selection
) -> tuple[Scores, Attention]:
    """Each of the four has a weight of at most 1, and only reading always has all of it."""
    with (
        outputs_of([network.matcher]) as matches,
        outputs_of(layer.pooling for layer in network.layers) as pooling,
        outputs_of(each.gate for each in network.modules() if isinstance(each, Hop)) as gates,
    ):
        scores = network.score(examples, selection)
    layout, object_nodes = lay_out(examples.graph_batch(selection), 1)
    count = len(layout.row_node)

    rows = sum_by(matches[0].weights, matches[0].rows, count).clamp(max=1).cpu().numpy()
    rows = rows / max(rows.sum(), 1)
    if network.pointer is not None:  # its candidates follow the answer list, rows first
        rows += scores.logits[0].softmax(0)[network.listed :][:count].cpu().numpy()
    nodes = mean_over_heads([logits.softmax(0) for logits in pooling])

    # A gate opens for a predicate wherever it stands, so both ends must matter as well.
    focus = nodes + np.bincount(layout.row_node, rows, len(nodes))
    relations = focus[layout.edge_nodes[:2]].min(0)
    relations *= mean_over_heads(gates).reshape(2, -1).mean(0) if gates else 0
    relations /= max(relations.sum(), 1)
    return scores, shared_out(layout, object_nodes, nodes, rows, relations)
