"""A scored training as its files describe it, in the flat form that runs are compared in."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import Any

from dmgnn.evaluation.metrics import flat_metrics
from dmgnn.evaluation.seeds import mean_and_spread
from dmgnn.files import read_json, sha256
from dmgnn.settings import ModelSettings, TrainingSettings, in_effect
from dmgnn.tracking.experiment import with_allowed_names

TRAINING, METRICS, ANSWERS = "training.json", "metrics.json", "answers.parquet"
DATA = "sha256_"  # starts the name of the param for each table that was trained on

_CURVES = ("loss", "holdout_accuracy", "learning_rate")
_FACTS = ("questions_per_second", "parameters", "best_epoch")
_DEFAULTS = asdict(ModelSettings()) | asdict(TrainingSettings())


@dataclass(frozen=True)
class Seed:
    model_folder: Path
    evaluation_folder: Path

    @cached_property
    def training(self) -> dict[str, Any]:
        return read_json(self.model_folder / TRAINING)

    @cached_property
    def identity(self) -> str:
        return sha256(self.model_folder / TRAINING)

    @cached_property
    def params(self) -> dict[str, Any]:
        """What was in effect. A setting that is newer than the training had its default."""
        training = self.training
        settings = in_effect(_DEFAULTS | training["settings"])
        params = {k: list(v) if isinstance(v, tuple) else v for k, v in settings.items()}
        params |= {name: training[name] for name in ("seed", "device", "kernel")}
        if params["kernel"] is None:
            del params["kernel"]
        return params | {DATA + name: value for name, value in training["data_sha256"].items()}

    @cached_property
    def metrics(self) -> dict[str, float]:
        training = self.training
        facts = {name: training[name] for name in _FACTS if training.get(name) is not None}
        seconds = training.get("seconds", training["finished"] - training["started"])
        scores = flat_metrics(read_json(self.evaluation_folder / METRICS))
        return with_allowed_names(scores) | facts | {"training_seconds": seconds}

    @property
    def curves(self) -> dict[str, list[float]]:
        return {name: [epoch[name] for epoch in self.training["history"]] for name in _CURVES}


def shared_params(seeds: list[Seed]) -> dict[str, Any]:
    """Where the seeds differ, as they may in the device, a param lists their values."""
    params = {}
    for name in dict.fromkeys(name for seed in seeds for name in seed.params if name != "seed"):
        values = {str(seed.params.get(name)): seed.params.get(name) for seed in seeds}
        params[name] = " / ".join(sorted(values)) if len(values) > 1 else values.popitem()[1]
    return params


def summed_up(seeds: list[Seed]) -> tuple[dict[str, float], dict[str, float]]:
    """The means and the spreads of the metrics that all seeds have. One seed has no spreads."""
    both = {
        name: mean_and_spread([seed.metrics.get(name) for seed in seeds])
        for name in seeds[0].metrics
    }
    return (
        {name: middle for name, (middle, _) in both.items() if middle is not None},
        {name: spread for name, (_, spread) in both.items() if spread is not None},
    )


def mean_curves(seeds: list[Seed]) -> dict[str, list[float]]:
    """Over the epochs that every seed reached."""
    return {
        name: [mean(epoch) for epoch in zip(*(seed.curves[name] for seed in seeds), strict=False)]
        for name in _CURVES
    }
