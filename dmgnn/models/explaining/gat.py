"""Where the graph attention baseline attends: the nodes and labels it reads, and their edges."""

from __future__ import annotations

from contextlib import ExitStack

import numpy as np
from torch import Tensor
from torch_geometric.nn import GATConv

from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.copies import lay_out
from dmgnn.models.explaining.shares import Attention, Floats
from dmgnn.models.explaining.watching import mean_over_heads, outputs_of, shared_out
from dmgnn.models.gat import GraphAttention
from dmgnn.models.network import Scores


def explain_gat(
    network: GraphAttention, examples: Examples, selection: Selection
) -> tuple[Scores, Attention]:
    edges: list[Tensor] = []
    with (
        outputs_of([network.pooling]) as pooling,
        outputs_of([network.label_pooling]) as label_pooling,
        ExitStack() as hooks,
    ):
        for conv in (each for each in network.modules() if isinstance(each, GATConv)):
            watch = conv.register_edge_update_forward_hook
            hooks.enter_context(watch(lambda *call: edges.append(call[2])))
        scores = network.score(examples, selection)
    layout, object_nodes = lay_out(examples.graph_batch(selection), 1)

    nodes = mean_over_heads([pooling[0].softmax(0)])
    rows: Floats = np.zeros(len(layout.row_node))
    if label_pooling:  # a multiple-choice model reads no label
        rows = mean_over_heads([label_pooling[0].softmax(0)])
    # The edges are the relations, the same reversed, and the self-loops.
    receivers = layout.edge_nodes[[1, 0]]
    along = mean_over_heads(edges)[: receivers.size].reshape(receivers.shape)
    return scores, shared_out(layout, object_nodes, nodes, rows, (along * nodes[receivers]).sum(0))
