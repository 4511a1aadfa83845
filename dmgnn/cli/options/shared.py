"""What the options of several commands share."""

from __future__ import annotations

import argparse
from typing import Any

Commands = Any  # argparse keeps this type private

GRAPH_FILE = "GQA's or Visual Genome's JSON, or a table of triples"
QUESTION_FILE = "JSON, JSON Lines, CSV or Parquet with image_id and question"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_command(commands: Commands, name: str, about: str) -> argparse.ArgumentParser:
    """It is carried out by `run` in the module `dmgnn.cli.<name>`."""
    parser: argparse.ArgumentParser = commands.add_parser(name, help=about, description=about)
    return parser


def add_device(parser: argparse.ArgumentParser, kernel: bool = True) -> None:
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    if kernel:
        kernels = ["auto", "numba", "scatter", "triton"]
        parser.add_argument("--kernel", choices=kernels, default="auto")
