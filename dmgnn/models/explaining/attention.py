"""Any network's scores for one question, with where it attended. See docs/asking.md."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from dmgnn.graphs.batches import Examples, Selection
from dmgnn.models.explaining.paper import paper_attention
from dmgnn.models.explaining.plus import explain_plus
from dmgnn.models.explaining.shares import Attention
from dmgnn.models.network import Network, Scores
from dmgnn.models.paper import DmGnn
from dmgnn.models.plus.network import DmGnnPlus

if TYPE_CHECKING:
    from dmgnn.models.gat import GraphAttention


def explain(
    network: Network, examples: Examples, selection: Selection
) -> tuple[Scores, Attention | None]:
    """A network that reads no graph has no attention."""
    if isinstance(network, DmGnnPlus):
        return explain_plus(network, examples, selection)
    if network.settings.architecture == "gat":
        from dmgnn.models.explaining.gat import explain_gat  # PyG takes seconds to import

        return explain_gat(cast("GraphAttention", network), examples, selection)
    scores = network.score(examples, selection)
    if isinstance(network, DmGnn):
        return scores, paper_attention(network, examples, selection)
    return scores, None
