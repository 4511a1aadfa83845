"""Where DM-GNN attends when it answers one question."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from dmgnn.errors import DmgnnError
from dmgnn.graphs.batches import Examples
from dmgnn.graphs.store import GraphStore
from dmgnn.models.folder import Model
from dmgnn.models.paper import DmGnn


class Explanation(NamedTuple):
    """Attention is the mean over heads, in the order of the graph's tables.

    It is zero on rows that the model lacks. What is missing from a sum of 1 is on the null row.
    """

    answers: list[tuple[str, float]]  # the likeliest first, with their probabilities
    objects: NDArray[np.float32]
    attributes: NDArray[np.float32]
    relations: NDArray[np.float32]


@torch.inference_mode()
def explain(
    model: Model,
    graphs: GraphStore,
    image_id: str,
    question: str,
    top: int = 3,
    choices: list[str] | None = None,
) -> Explanation:
    network = model.network
    if not isinstance(network, DmGnn):
        raise DmgnnError(f"a {model.settings.architecture} model has no attention over rows")
    row = {"question_id": question, "image_id": image_id, "question": question, "choices": choices}
    examples = Examples.of(graphs, pa.Table.from_pylist([row]), model.vocabulary, model.answers)
    (selection,) = examples.plan(1, 1)
    logits, candidates = network.score(examples, selection)
    probabilities, best = (logits[0] / model.temperature).softmax(0).sort(descending=True)
    positions = best[:top] if candidates is None else candidates[0, best[:top]]
    texts = examples.answers.texts.take(positions.tolist()).to_pylist()

    batch = examples.graph_batch(selection).to(network.device)
    rows = {kind: values for kind, (values, _) in network.rows(batch).items()}
    encoded = network.question(examples.question_batch(selection).words, network.words)
    weights = network.attention.weights(encoded[0], list(rows.values())).cpu()
    parts = dict(zip(rows, weights.split([len(part) for part in rows.values()]), strict=True))
    kinds = {"objects": batch.names, "attributes": batch.attributes, "relations": batch.predicates}
    return Explanation(
        list(zip(texts, probabilities[:top].tolist(), strict=True)),
        *(parts.get(kind, torch.zeros(len(labels))).numpy() for kind, labels in kinds.items()),
    )
