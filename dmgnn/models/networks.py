"""The network that settings describe.

Each is imported only when it is built, so a training's code hash holds no other architecture. The
workflow reads this module while it plans, which is why torch is not imported.
"""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from dmgnn.settings import ModelSettings

if TYPE_CHECKING:
    from torch import Tensor

    from dmgnn.models.network import Network

NETWORKS = {
    "dmgnn": "dmgnn.models.paper:DmGnn",
    "dmgnn-plus": "dmgnn.models.plus.network:DmGnnPlus",
    "gat": "dmgnn.models.gat:GraphAttention",
    "question-only": "dmgnn.models.blind:QuestionOnly",
    "choices-only": "dmgnn.models.blind:ChoicesOnly",
    "commonest": "dmgnn.models.blind:Commonest",
}


def build_network(
    settings: ModelSettings, vectors: Tensor, answers: int, kernel: str = "auto"
) -> Network:
    """`vectors` is [words, width], standardised. `answers` is 0 for multiple choice."""
    kind = resolve_name(NETWORKS[settings.architecture])
    network: Network = kind(settings, vectors, answers, *([kernel] if kind.uses_kernel else []))
    return network
