"""How runs look in MLflow's UI."""

from __future__ import annotations

import json
import time
from colorsys import hls_to_rgb
from typing import TYPE_CHECKING

from dmgnn.tracking.experiment import Experiment

if TYPE_CHECKING:
    from mlflow.entities import Run

_METRICS = ("accuracy", "accuracy_std", "binary", "open", "parameters")


def colour(index: int) -> str:
    """Hues a golden angle apart. The UI's own choice often gives two runs the same grey."""
    parts = hls_to_rgb((0.58 + 0.382 * index) % 1, (0.42, 0.6)[index // 5 % 2], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def _differing(parents: list[Run]) -> list[str]:
    """Not the settings that some architectures merely lack."""
    values: dict[str, set[str]] = {}
    for parent in parents:
        for name, value in parent.data.params.items():
            values.setdefault(name, set()).add(value)
    return sorted(name for name, each in values.items() if len(each) > 1 and name != "model")


def save_view(experiment: Experiment, comparison: str) -> None:
    """The UI's own table starts with no metric in it. The client has no call to save a view."""
    columns = [f"metrics.`{name}`" for name in _METRICS]
    columns += [f"params.`{name}`" for name in _differing(experiment.tagged(comparison, "true"))]
    state = {
        "searchFilter": f"tags.{comparison} = 'true'",
        "orderByKey": columns[0],
        "orderByAsc": False,
        "selectedColumns": columns,
        "runsHiddenMode": "SHOW_ALL",  # or the charts would draw only ten models
    }
    view = {"name": comparison, "createdAt": int(1000 * time.time()), "state": json.dumps(state)}
    tag = f"mlflow.sharedViewState.{comparison}"
    experiment.client.set_experiment_tag(experiment.id, tag, json.dumps(view))
