"""The first states of a graph's nodes, for the models that work on copies of it."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.devices import on_device
from dmgnn.models.copies import KINDS, Layout
from dmgnn.models.segments import sum_by
from dmgnn.ragged import Ints


class NodeInput(nn.Module):
    """A node is the sum of its labels and, for an object, its other features."""

    def __init__(self, label_width: int, object_features: int, width: int) -> None:
        super().__init__()
        self.scene = nn.Parameter(torch.randn(width) * 0.5)
        self.from_label = nn.Linear(label_width, KINDS * width)
        self.from_object = nn.Linear(object_features, width)

    def forward(
        self, labels: Tensor, objects: Tensor, layout: Layout, object_nodes: Ints
    ) -> Tensor:
        rows = on_device(layout.row_label * KINDS + layout.row_kind, labels)
        parts = [
            self.scene.expand(len(layout.node_ptr) - 1, -1),
            self.from_object(objects),
            self.from_label(labels).view(-1, len(self.scene)).index_select(0, rows),
        ]
        owner = np.concatenate([layout.node_ptr[:-1], object_nodes, layout.row_node])
        return sum_by(torch.cat(parts), on_device(owner, labels), layout.node_ptr[-1])
