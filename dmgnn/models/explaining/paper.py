"""Where DM-GNN attends: its one attention over rows, averaged over heads."""

from __future__ import annotations

import torch

from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.explaining.shares import Attention
from dmgnn.models.paper import DmGnn


def paper_attention(network: DmGnn, examples: Examples, selection: Selection) -> Attention:
    """Zero on rows that an ablation lacks. What is missing from a sum of 1 is on the null row."""
    batch = examples.graph_batch(selection).to(network.device)
    rows = {kind: values for kind, (values, _) in network.rows(batch).items()}
    encoded = network.question(examples.question_batch(selection).words, network.words)
    weights = network.attention.weights(encoded[0], list(rows.values())).cpu()
    parts = dict(zip(rows, weights.split([len(part) for part in rows.values()]), strict=True))
    kinds = {"objects": batch.names, "attributes": batch.attributes, "relations": batch.predicates}
    return Attention(
        *(parts.get(kind, torch.zeros(len(labels))).numpy() for kind, labels in kinds.items())
    )
