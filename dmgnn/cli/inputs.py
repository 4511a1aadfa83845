"""Reading the scene graphs and questions that a command was given."""

from __future__ import annotations

import sys
from pathlib import Path

from dmgnn.datasets.user_files import Inputs, read_inputs


def read_files(scene_graphs: Path, questions: Path, multiple_choice: bool = False) -> Inputs:
    inputs = read_inputs(scene_graphs, questions, multiple_choice)
    for repair, count in inputs.repairs.items():
        print(f"{scene_graphs}: {count:,} {repair}", file=sys.stderr)
    return inputs
