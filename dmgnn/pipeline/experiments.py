"""The trainings that a config asks for on one dataset: models, sweeps, ablations and baselines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

from dmgnn.errors import DmgnnError
from dmgnn.pipeline.config import LIKE, is_sweep, unknown
from dmgnn.settings import ModelSettings, TrainingSettings, in_effect

# Each table, and the key of a dataset that lists its models.
COMPARISONS = {"accuracy": "models", "ablation": "ablation", "baselines": "baselines"}
_OTHER_MODELS = "default"  # the key in `seeds` for the models that it does not name
_MAX_VARIANTS = 1000


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "_".join(map(_shown, value)) or "none"
    return "none" if value is None else str(value).lower().removesuffix(".0")


def _variants(model: str, chosen: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A name such as `dmgnn+steps=2` and the settings for each point of the model's sweep."""
    axes = {name: values for name, values in sorted(chosen.items()) if is_sweep(name, values)}
    for count, point in enumerate(product(*axes.values())):
        if count == _MAX_VARIANTS:
            raise DmgnnError(f"the sweep of model {model} has over {_MAX_VARIANTS:,} points")
        settings = in_effect(chosen | dict(zip(axes, point, strict=True)))
        swept = [f"{name}={_shown(settings[name])}" for name in axes if name in settings]
        variant = "+".join([model, *swept])  # Snakemake would cut a wildcard at a comma
        yield (
            variant,
            asdict(ModelSettings.pick(settings)) | asdict(TrainingSettings.pick(settings)),
        )


def _chosen(model: str, models: dict[str, Any], dataset: dict[str, Any]) -> dict[str, Any]:
    """A model's settings on a dataset, over those of the model that it is `like`."""
    chosen: dict[str, Any] = {}
    lineage = [model]
    while True:
        chosen = models[model] | dataset["model_settings"].get(model, {}) | chosen
        if LIKE not in chosen:
            return dict(dataset["settings"] | chosen)
        place, model = f"config.models.{model}.{LIKE}", chosen.pop(LIKE)
        if model not in models:
            raise DmgnnError(f"{place}: {unknown('model', model, models)}")
        if model in lineage:
            raise DmgnnError(f"{place}: {' is like '.join([*lineage, model])}")
        lineage.append(model)


class Experiments:
    def __init__(self, dataset: str, config: dict[str, Any]) -> None:
        shared = {key: config.get(key, []) for key in ("ablation", "baselines")}
        own, models = shared | config["datasets"][dataset], config["models"]
        seeds = own["seeds"] if isinstance(own["seeds"], dict) else {_OTHER_MODELS: own["seeds"]}
        named = {key: own[key] for key in (*COMPARISONS.values(), "model_settings")}
        for key, names in (named | {"seeds": seeds.keys() - {_OTHER_MODELS}}).items():
            for name in names:
                if name not in models:
                    place = f"config.datasets.{dataset}.{key}"
                    raise DmgnnError(f"{place}: {unknown('model', name, models)}")

        self.settings: dict[str, dict[str, Any]] = {}  # by variant
        self.seeds: dict[str, int] = {}  # by variant
        variants_of: dict[str, list[str]] = {}
        for model in dict.fromkeys(name for key in COMPARISONS.values() for name in own[key]):
            variants = dict(_variants(model, _chosen(model, models, own)))
            self.settings |= variants
            count: int = seeds.get(model) or seeds.get(_OTHER_MODELS) or 1
            self.seeds |= dict.fromkeys(variants, count)
            variants_of[model] = list(variants)
        self.comparisons = {
            table: [variant for model in own[key] for variant in variants_of[model]]
            for table, key in COMPARISONS.items()
        }
        # The other tables' models are checked before a run that trains them: few runs ask for them.
        for variant in self.comparisons["accuracy"]:
            self.check(variant)
        self.warnings = [
            f"{model} sets its own {name}, so it is not in the sweep of dataset {dataset}; "
            f"sweep it under model_settings.{model}"
            for name, values in own["settings"].items()
            for model in own["models"]
            if is_sweep(name, values) and _chosen(model, models, own)[name] != values
        ]

    def check(self, variant: str) -> None:
        ModelSettings.pick(self.settings[variant]).check(f"model {variant}")

    def runs(self, comparison: str = "accuracy") -> list[tuple[str, int]]:
        """The variant and seed of each training in a table."""
        variants = self.comparisons[comparison]
        return [(variant, seed) for variant in variants for seed in range(self.seeds[variant])]
