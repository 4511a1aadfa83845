"""The network that settings describe."""

from __future__ import annotations

from torch import Tensor

from dmgnn.models.blind import ChoicesOnly, Commonest, QuestionOnly
from dmgnn.models.network import Network
from dmgnn.models.paper import DmGnn
from dmgnn.models.plus.network import DmGnnPlus
from dmgnn.settings import ModelSettings

_BLIND = {"question-only": QuestionOnly, "choices-only": ChoicesOnly, "commonest": Commonest}


def build_network(
    settings: ModelSettings, vectors: Tensor, answers: int, kernel: str = "auto"
) -> Network:
    """`vectors` is [words, width], standardised. `answers` is 0 for multiple choice."""
    if settings.architecture == "dmgnn":
        return DmGnn(settings, vectors, answers, kernel)
    if settings.architecture == "dmgnn-plus":
        return DmGnnPlus(settings, vectors, answers, kernel)
    if settings.architecture == "gat":
        from dmgnn.models.gat import GraphAttention  # PyG takes seconds to import

        return GraphAttention(settings, vectors, answers)
    network: Network = _BLIND[settings.architecture](settings, vectors, answers)
    return network
