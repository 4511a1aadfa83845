"""`python -m tests.gpu`: every GPU test, then every benchmark on the real slice.

It needs only torch, triton, numpy, pyarrow, safetensors and pytest, and dmgnn need not be
installed. torch-scatter and PyG are timed too where they are.
"""

import argparse
import json
import sys
import zipfile
from collections import Counter
from itertools import product
from pathlib import Path

import pyarrow as pa
import pytest
import torch

from dmgnn.bench.report import as_text, run_benchmark
from dmgnn.bench.workload import Options, Workload
from dmgnn.datasets.gqa import question_rows, scene_rows
from dmgnn.files import write_json
from dmgnn.graphs.dual import dual_graphs
from dmgnn.parquet import row_batches
from tests.scenes import real_data, real_scenes


def slice_workload():
    questions = {}
    for archive, name in (("questions1.2", "balanced"), ("carets_questions", "carets")):
        with zipfile.ZipFile(real_data(f"gqa/{archive}.zip")) as opened:
            questions |= json.loads(opened.read(f"val_{name}_questions.json"))
    (asked,) = row_batches("questions", question_rows(questions.items(), "val"), len(questions))
    scenes = scene_rows(real_scenes().items(), "val", Counter())
    (batch,) = row_batches("scenes", scenes, len(real_scenes()))
    return Workload.of(dual_graphs(batch), pa.table(asked))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.gpu", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu rehearses this command")
    parser.add_argument("--kernels", nargs="+", default=["triton", "scatter"])
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--batch-questions", type=int)
    parser.add_argument("--eager-only", action="store_true", help="skip the compiled baselines")
    parser.add_argument("--out", type=Path, help="a JSON file for the figures")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device")

    status = pytest.main(["-q", str(Path(__file__).parent)])
    try:
        workload = slice_workload()
    except pytest.skip.Exception as missing:
        sys.exit(f"no benchmark ran: {missing}")
    results = []
    sizes = (arguments.rounds, arguments.batch_questions, arguments.eager_only)
    for precision, kernel in product(arguments.precisions, arguments.kernels):
        options = Options(torch.device(arguments.device), kernel, precision, *sizes)
        # The kernel benchmark times `scatter` beside any kernel, so it runs for the first alone.
        for kind in ["kernel"] * (kernel == arguments.kernels[0]) + ["train", "predict"]:
            results.append(run_benchmark(kind, workload, options))
            print(as_text(results[-1]), end="\n\n", flush=True)
            if arguments.out:
                write_json(arguments.out, results)
    sys.exit(status)


if __name__ == "__main__":
    main()
