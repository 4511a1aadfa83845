"""`dmgnn evaluate`"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dmgnn.evaluation.gqa_files import evaluate_files

# In the order and the words of GQA's own script, so that the two outputs can be compared.
_METRICS = ("binary", "open", "accuracy", "consistency", "validity", "plausibility", "distribution")
_BREAKDOWNS = {
    "structural": "structural type",
    "semantic": "semantic type",
    "steps": "steps number",
    "words": "words number",
}


def _lines(metrics: dict[str, Any]) -> Iterator[str]:
    for name in _METRICS:
        value, count = metrics[name], metrics["counts"][name]
        if value is None:
            yield f"{name.title()}: not available ({metrics['not_available'][name]})"
        else:
            unit = " (lower is better)" if name == "distribution" else "%"
            yield f"{name.title()}: {value:.2f}{unit} ({count} questions)"
    for kind, title in _BREAKDOWNS.items():
        parts = metrics["by"][kind]
        yield f"\nAccuracy / {title}:" + ("" if parts else " not available")
        for name, part in parts.items():
            yield f"  {name}: {part['accuracy']:.2f}% ({part['questions']} questions)"


def run(questions: Path, predictions: Path, choices: Path | None, as_json: bool) -> None:
    metrics = evaluate_files(questions, predictions, choices)
    print(json.dumps(metrics, indent=2) if as_json else "\n".join(_lines(metrics)))
