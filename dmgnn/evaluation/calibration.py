"""Whether a model is right as often as its confidence says."""

from __future__ import annotations

import numpy as np
import polars as pl

BINS = 15


def calibration_error(answers: pl.DataFrame) -> float | None:
    """The expected calibration error in points, over bins with equally many questions."""
    if answers.is_empty() or answers["confidence"].has_nulls():
        return None
    gap = pl.col("accuracy") - 100 * pl.col("confidence").cast(pl.Float64)
    # Equal confidences share their mean gap, or the order of the file would decide their bins.
    gaps = answers.sort("confidence").select(gap.mean().over("confidence")).to_series().to_numpy()
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, BINS)) / len(gaps))
