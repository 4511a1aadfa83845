"""The `dmgnn` command. A subcommand's module is imported only to run it, so help is instant."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from dmgnn.errors import DmgnnError
from dmgnn.threads import configure_threads


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _count_or_all(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number nor `all`")
    return None if text == "all" else int(text)


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    for name, layout in (("--scene-graphs", "image"), ("--questions", "question")):
        about = f"JSON in GQA's layout, keyed by {layout} id"
        shared.add_argument(name, type=Path, required=True, metavar="FILE", help=about)
    shared.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    shared.add_argument("--kernel", choices=["auto", "numba", "scatter", "triton"], default="auto")

    parser = argparse.ArgumentParser(
        prog="dmgnn",
        description="Answer questions about pictures from their scene graphs. "
        "To train models, run `snakemake --cores all`.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    about = "answer a file of questions with a trained model"
    predict = commands.add_parser("predict", parents=[shared], help=about, description=about)
    predict.add_argument("--model", type=Path, required=True, metavar="DIR", help="a model folder")
    about = "the answers, in GQA's submission format"
    predict.add_argument("--out", type=Path, required=True, metavar="FILE", help=about)

    about = "add each answer's probability, as `confidence`"
    predict.add_argument("--confidence", action="store_true", help=about)

    about = "score predictions with GQA's metrics"
    evaluate = commands.add_parser("evaluate", help=about, description=about)
    for name, about, required in (
        ("--questions", "JSON in GQA's layout, with answers", True),
        ("--predictions", "JSON in GQA's submission format", True),
        ("--choices", "GQA's choices file, for validity and plausibility", False),
    ):
        evaluate.add_argument(name, type=Path, required=required, metavar="FILE", help=about)
    evaluate.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    about = "show the settings, metrics and answers that differ between two runs"
    compare = commands.add_parser("compare", help=about, description=about)
    about = (
        "a model's or a seed's name in MLflow (dmgnn, 'dmgnn seed0', demo/dmgnn), a run id or its "
        "start, or a folder such as results/demo/models/dmgnn"
    )
    compare.add_argument("a", metavar="RUN_A", help=about)
    compare.add_argument("b", metavar="RUN_B", help="the same; differences are B minus A")
    about = "how many flipped questions to list each way, or `all` (default 5)"
    compare.add_argument("--flips", type=_count_or_all, default=5, metavar="N", help=about)
    compare.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    about = "make scene graphs of pictures with a trained generator"
    generate = commands.add_parser("generate", help=about, description=about)
    about = "picture files, folders or zip archives; a file's stem is its image id"
    generate.add_argument("pictures", type=Path, nargs="+", metavar="PICTURES", help=about)
    about = "a generator folder, such as results/gqa/generator"
    generate.add_argument("--generator", type=Path, required=True, metavar="DIR", help=about)
    about = "the graphs, as JSON in GQA's layout"
    generate.add_argument("--out", type=Path, required=True, metavar="FILE", help=about)
    about = "also draw each graph on its picture, as DIR/ID.graph.jpg"
    generate.add_argument("--draw", type=Path, metavar="DIR", help=about)
    generate.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")

    about = "time dmgnn against the same model written plainly, on your graphs"
    bench = commands.add_parser("bench", parents=[shared], help=about, description=about)
    bench.add_argument("kind", choices=["kernel", "train", "predict"])
    bench.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    bench.add_argument("--rounds", type=_positive, default=5, help="timings of each (default 5)")
    bench.add_argument("--threads", type=_positive, help="CPU threads (default: all)")
    bench.add_argument("--precision", choices=["float32", "bfloat16"], default="float32")
    about = "the size of a round (default: 256 on a CPU and 2,048 on a GPU)"
    bench.add_argument("--batch-questions", type=_positive, metavar="N", help=about)
    about = "leave out the compiled baselines, which take minutes to build"
    bench.add_argument("--eager-only", action="store_true", help=about)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    configure_threads(arguments.pop("threads", None))
    try:
        import_module(f"dmgnn.cli.{arguments.pop('command')}").run(**arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (DmgnnError, OSError) as error:
        print(f"dmgnn: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
