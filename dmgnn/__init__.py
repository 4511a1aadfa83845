"""Question answering from scene graphs: `dmgnn.load(folder).ask(graph, question)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from dmgnn.asking.asker import Asker


def load(folder: str | Path, device: str = "cpu") -> Asker:
    """The trained model in `folder`, ready for questions."""
    from dmgnn.asking.asker import Asker  # torch takes seconds to import

    return Asker(folder, device)
