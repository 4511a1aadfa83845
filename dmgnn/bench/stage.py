"""A benchmark on a dataset's own training graphs and questions, for the workflow."""

from __future__ import annotations

import logging
from pathlib import Path

from dmgnn.bench.report import as_text, run_benchmark
from dmgnn.bench.workload import Options, Workload
from dmgnn.datasets.roles import TRAIN, read_questions
from dmgnn.devices import choose_device
from dmgnn.files import write_json
from dmgnn.graphs.dual import DualGraphs
from dmgnn.kernels.message_passing import choose_kernel
from dmgnn.parquet import read_table

log = logging.getLogger(__name__)


def bench_dataset(
    kind: str,
    graphs: list[Path],
    questions: Path,
    images: Path,
    device: str,
    kernel: str,
    precision: str,
    rounds: int,
    eager_only: bool,
    result: Path,
) -> None:
    columns = ["question_id", "image_id", "question"]
    asked = read_questions(questions, images, TRAIN, columns, with_extra=True)
    workload = Workload.of(DualGraphs(*map(read_table, graphs)), asked)
    chosen = choose_device(device)
    options = Options(chosen, choose_kernel(kernel, chosen), precision, rounds, None, eager_only)
    measured = run_benchmark(kind, workload, options)
    log.info(as_text(measured))
    write_json(result, measured)
