"""The figures that the DM-GNN paper (arXiv 2205.04188) reports, and the settings they belong to."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from dmgnn.settings import ModelSettings, in_effect


class Reported(NamedTuple):
    dataset: str
    figures: dict[str, float]  # by the name of our column


FULL = "DM-GNN"
# What each variant changes in the full model, and its accuracy in the paper's ablation.
_ABLATION: dict[str, tuple[dict[str, Any], float]] = {
    FULL: ({}, 75.2),
    "Base-Obj": ({"graphs": "object", "messages": "linear"}, 35.4),
    "Base-Obj +MP": ({"graphs": "object"}, 39.3),
    "Base-Rel": ({"graphs": "relation", "messages": "linear"}, 35.2),
    "Base-Rel +MP": ({"graphs": "relation"}, 38.8),
    "+Dual": ({"messages": "linear"}, 67.9),
    "without attributes": ({"explicit_attributes": False}, 71.6),
    "without relations": ({"explicit_relations": False}, 74.5),
    "without q": ({"question_in_classifier": False}, 54.9),
}
_FULL_MODEL = {
    "gqa": Reported(
        "GQA test",
        {"accuracy": 71.21, "binary": 69.79, "open": 72.21, "validity": 93.8, "distribution": 3.78},
    ),
    "vg": Reported(
        "Visual Genome, ground-truth graphs",
        {"accuracy": 75.4, "kind_what": 75.9, "kind_where": 73.1, "kind_who": 82.6}
        | {"kind_why": 98.8},
    ),
    "motif-vg": Reported(
        "Motif-VG",
        {"accuracy": 72.9, "kind_what": 79.4, "kind_where": 62.7, "kind_who": 72.8}
        | {"kind_why": 96.1},
    ),
}
# The paper states none of these, so a model of any size is its model.
_SIZES = ("hidden", "steps", "question_hidden", "heads", "classifier_hidden", "dropout", "answers")
# The columns of the paper's attention figure, and the variant in each.
_PANELS = {"Obj": "Base-Obj", "Rel": "Base-Rel", "Obj+Rel": "+Dual", "Full model": FULL}


def variant(settings: dict[str, Any]) -> str | None:
    """Which of the paper's models these settings make, whatever the config calls them."""
    own = ModelSettings.pick(in_effect(settings))
    resized = replace(own, **{name: getattr(ModelSettings, name) for name in _SIZES})
    matches = (
        name for name, (changes, _) in _ABLATION.items() if resized == ModelSettings(**changes)
    )
    return next(matches, None) if own.steps else None


def reported(settings: dict[str, Any], data_format: str, comparison: str) -> Reported | None:
    name = variant(settings)
    if name is None:
        return None
    if comparison == "ablation":
        return Reported("Visual Genome", {"accuracy": _ABLATION[name][1]})
    return _FULL_MODEL.get(data_format) if name == FULL else None


def attention_panels(settings: dict[str, dict[str, Any]]) -> dict[str, str]:
    """For each column of the attention figure, the first of these models that fits it."""
    first = {variant(own): model for model, own in reversed(settings.items())}
    return {panel: first[name] for panel, name in _PANELS.items() if name in first}
