"""How far a difference between two models could be owed to the choice of images."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

RESAMPLES = 2000


def paired_interval(difference: NDArray[Any], images: NDArray[Any]) -> tuple[float, float]:
    """A seeded 95% percentile bootstrap interval for the mean of per-question points.

    Whole images are drawn, because an image's questions share its graph and so fail together.
    """
    per_image = (
        pl.DataFrame({"image": images, "difference": difference.astype(np.float64)})
        .group_by("image")
        .agg(total=pl.col("difference").sum(), questions=pl.len())
        .sort("image")  # so that the order of the questions does not change the draws
    )
    totals, questions = per_image["total"].to_numpy(), per_image["questions"].to_numpy()
    if len(totals) == 1:  # every draw would be the same, which would pass for certainty
        return -100.0, 100.0
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(totals), size=len(totals)) for _ in range(RESAMPLES))
    means = [totals[drawn].sum() / questions[drawn].sum() for drawn in draws]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
