"""`dmgnn bench`"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from dmgnn.bench.report import as_text, run_benchmark
from dmgnn.bench.workload import Options, Workload
from dmgnn.cli.inputs import read_files
from dmgnn.devices import choose_device
from dmgnn.kernels.message_passing import choose_kernel


def run(
    kind: str,
    scene_graphs: Path,
    questions: Path,
    as_json: bool,
    device: str,
    kernel: str,
    **others: Any,
) -> None:
    chosen = choose_device(device)
    options = Options(chosen, choose_kernel(kernel, chosen), **others)
    inputs = read_files(scene_graphs, questions)
    result = run_benchmark(kind, Workload.of(inputs.graphs, inputs.questions), options)
    print(json.dumps(result, indent=2) if as_json else as_text(result))
