"""What an explanation is: a share of attention for each part of one graph."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


class Attention(NamedTuple):
    """In the order of the graph's tables. All shares together come to at most 1."""

    objects: Floats
    attributes: Floats
    relations: Floats
    context: Floats = np.zeros(0)  # the scene's location and weather, if the model reads them
