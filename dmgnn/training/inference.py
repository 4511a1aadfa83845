"""A network's answers to many questions."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray

from dmgnn.graphs.batches import Examples
from dmgnn.models.networks import Network
from dmgnn.ragged import Ints

BATCH_QUESTIONS = 512
BATCH_MESSAGES = 150_000


@torch.inference_mode()
def best_answers(network: Network, examples: Examples) -> tuple[Ints, NDArray[np.float32]]:
    """Per question, the likeliest answer's position in the answer list, and its probability."""
    network.eval()
    plan = examples.plan(BATCH_QUESTIONS, BATCH_MESSAGES)
    best = [network(examples, selection).softmax(1).max(1) for selection in plan]
    restore = np.concatenate([selection.questions for selection in plan]).argsort()
    answers = torch.cat([batch.indices for batch in best]).cpu().numpy()
    confidence = torch.cat([batch.values for batch in best]).cpu().numpy()
    return answers[restore], confidence[restore]
