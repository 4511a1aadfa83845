"""Reading the scene graphs and questions that a command was given."""

from __future__ import annotations

import sys
from pathlib import Path

from dmgnn.datasets.json_stream import keyed_records
from dmgnn.datasets.user_files import Inputs, Source, read_inputs


def read_files(scene_graphs: Path, questions: Path, multiple_choice: bool = False) -> Inputs:
    inputs = read_inputs(
        Source(str(scene_graphs), keyed_records(scene_graphs, holds_ids=True)),
        Source(str(questions), keyed_records(questions)),
        multiple_choice,
    )
    for repair, count in inputs.repairs.items():
        print(f"{scene_graphs}: {count:,} {repair}", file=sys.stderr)
    return inputs
