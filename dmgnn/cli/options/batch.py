"""The options of the commands that work through files of questions."""

from __future__ import annotations

import argparse
from pathlib import Path

from dmgnn.cli.options.shared import (
    GRAPH_FILE,
    QUESTION_FILE,
    Commands,
    add_command,
    add_device,
    positive,
)


def _count_or_all(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number nor `all`")
    return None if text == "all" else int(text)


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    for name, about in (("--scene-graphs", GRAPH_FILE), ("--questions", QUESTION_FILE)):
        parser.add_argument(name, type=Path, required=True, metavar="FILE", help=about)
    add_device(parser)


def add_commands(commands: Commands) -> None:
    about = "answer a file of questions with a trained model"
    predict = add_command(commands, "predict", about)
    _add_inputs(predict)
    predict.add_argument("--model", type=Path, required=True, metavar="DIR", help="a model folder")
    about = "the answers, in GQA's submission format"
    predict.add_argument("--out", type=Path, required=True, metavar="FILE", help=about)

    about = "add each answer's probability, as `confidence`"
    predict.add_argument("--confidence", action="store_true", help=about)

    about = "score predictions with GQA's metrics"
    evaluate = add_command(commands, "evaluate", about)
    for name, about, required in (
        ("--questions", "JSON in GQA's layout, with answers", True),
        ("--predictions", "JSON in GQA's submission format", True),
        ("--choices", "GQA's choices file, for validity and plausibility", False),
    ):
        evaluate.add_argument(name, type=Path, required=required, metavar="FILE", help=about)
    evaluate.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    about = "show the settings, metrics and answers that differ between two runs"
    compare = add_command(commands, "compare", about)
    about = (
        "a model's or a seed's name in MLflow (dmgnn, 'dmgnn seed0', demo/dmgnn), a run id or its "
        "start, or a folder such as results/demo/models/dmgnn"
    )
    compare.add_argument("a", metavar="RUN_A", help=about)
    compare.add_argument("b", metavar="RUN_B", help="the same; differences are B minus A")
    about = "how many flipped questions to list each way, or `all` (default 5)"
    compare.add_argument("--flips", type=_count_or_all, default=5, metavar="N", help=about)
    compare.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    about = "time dmgnn against the same model written plainly, on your graphs"
    bench = add_command(commands, "bench", about)
    _add_inputs(bench)
    bench.add_argument("kind", choices=["kernel", "train", "predict"])
    bench.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    bench.add_argument("--rounds", type=positive, default=5, help="timings of each (default 5)")
    bench.add_argument("--threads", type=positive, help="CPU threads (default: all)")
    bench.add_argument("--precision", choices=["float32", "bfloat16"], default="float32")
    about = "the size of a round (default: 256 on a CPU and 2,048 on a GPU)"
    bench.add_argument("--batch-questions", type=positive, metavar="N", help=about)
    about = "leave out the compiled baselines, which take minutes to build"
    bench.add_argument("--eager-only", action="store_true", help=about)
