"""A model's runs, summed up over its seeds."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import mean, stdev
from typing import TypeVar

Item = TypeVar("Item")


def by_model(models: list[str], runs: Sequence[Item]) -> dict[str, list[Item]]:
    """`models` names the model of each run."""
    grouped: dict[str, list[Item]] = {}
    for model, run in zip(models, runs, strict=True):
        grouped.setdefault(model, []).append(run)
    return grouped


def mean_and_spread(values: Sequence[float | None]) -> tuple[float | None, float | None]:
    """The spread is the sample deviation. What one seed lacks is not available for the model."""
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return None, None
    return mean(known), stdev(known) if len(known) > 1 else None
