"""A trained model that takes questions one at a time. `dmgnn.load` gives one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from dmgnn.asking.answer import Answer, Share
from dmgnn.asking.inputs import checked_choices, checked_question, scene_from
from dmgnn.asking.scene import scene_of
from dmgnn.datasets.user_files import graph_tables
from dmgnn.devices import choose_device
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.predict import predict
from dmgnn.graphs.batches import Examples
from dmgnn.graphs.dual import DualGraphs
from dmgnn.graphs.store import GraphStore
from dmgnn.kernels.message_passing import BiGruMessages, fused_operation
from dmgnn.kernels.neighbours import Neighbours
from dmgnn.models.explaining.attention import explain
from dmgnn.models.folder import Model
from dmgnn.text import UNKNOWN
from dmgnn.training.inference import merged

# Up to here the plain kernel is done before Numba's could be loaded, let alone compiled.
_FEW_MESSAGES = 200_000


def _kernel_by_size(
    states: Tensor,
    node_gates: Tensor,
    edge_gates: Tensor,
    weight: Tensor,
    bias: Tensor,
    neighbours: Neighbours,
) -> Tensor:
    name = "scatter" if sum(neighbours.messages) <= _FEW_MESSAGES else "auto"
    operation = fused_operation(name, states.device)
    return operation(states, node_gates, edge_gates, weight, bias, neighbours)


class Asker:
    def __init__(self, folder: str | Path, device: str = "cpu") -> None:
        self.model = Model.load(Path(folder).expanduser(), choose_device(device))
        for module in self.model.network.modules():
            if isinstance(module, BiGruMessages):
                module.kernel = _kernel_by_size
        self._one_at_a_time = Lock()  # explaining puts hooks on the network

    @property
    def needs_choices(self) -> bool:
        return not self.model.answers

    def ask(
        self,
        graph: Any,
        question: str,
        *,
        choices: Sequence[str] | None = None,
        image_id: str | int | None = None,
        top: int = 3,
    ) -> Answer:
        """`graph` is a record in GQA's or Visual Genome's layout, a list of triples, or a file.

        `image_id` picks from a file of several graphs. A multiple-choice model needs `choices`.
        """
        return self.ask_about(graph_tables([scene_from(graph, image_id)]), question, choices, top)

    def ask_about(
        self, graph: DualGraphs, question: str, choices: Sequence[str] | None = None, top: int = 3
    ) -> Answer:
        """`graph` holds one image."""
        if top < 1:
            raise DmgnnError(f"top should be at least 1, not {top}")
        model, network = self.model, self.model.network
        store = GraphStore(graph, model.vocabulary)
        row = {"image_id": store.image_ids[0].as_py(), **self.question_fields(question, choices)}
        examples = Examples.of(store, pa.Table.from_pylist([row]), model.vocabulary, model.answers)
        (selection,) = examples.plan(1, 1)
        with self._one_at_a_time, torch.no_grad():
            scores, attention = explain(network, examples, selection)
        logits, candidates = merged(scores, network.listed)
        probabilities = (logits[0] / model.temperature).softmax(0)
        shares, order = probabilities.sort(descending=True, stable=True)
        positions = candidates[0, order[shares > 0][:top]].tolist()
        texts, lexicon = examples.answers.texts.take(positions).to_pylist(), examples.lexicon
        return Answer(
            list(map(Share, texts, shares[:top].tolist())),
            scene_of(graph),
            attention,
            [word for word, id_ in zip(lexicon.words, lexicon.ids, strict=True) if id_ == UNKNOWN],
        )

    def question_fields(self, question: Any, choices: Any) -> dict[str, Any]:
        """As the question table holds them."""
        if choices is not None and not self.needs_choices:
            raise DmgnnError("this model was not trained on multiple choice, and takes no choices")
        return {
            "question": checked_question(question),
            "choices": checked_choices(choices) if self.needs_choices else None,
        }

    def predict(self, graphs: DualGraphs, questions: pa.Table) -> pa.Table:
        """In batches and without explanations, as `dmgnn predict` does."""
        with self._one_at_a_time:
            return predict(self.model, GraphStore(graphs, self.model.vocabulary), questions)
