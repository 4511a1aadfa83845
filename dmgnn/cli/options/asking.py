"""The options of `dmgnn ask` and `dmgnn explore`."""

from __future__ import annotations

import argparse
from pathlib import Path

from dmgnn.cli.options.shared import Commands, add_command, positive


def _port(text: str) -> int:
    if positive(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is above 65535")
    return int(text)


def _add_model(parser: argparse.ArgumentParser) -> None:
    about = "a model folder, such as results/demo/models/dmgnn-plus/seed0"
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help=about)
    about = "a generator folder, which makes a photo's scene graph"
    parser.add_argument("--generator", type=Path, metavar="DIR", help=about)
    about = "default cpu, which answers before a GPU has started"
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="cpu", help=about)


def add_commands(commands: Commands) -> None:
    ask = add_command(commands, "ask", "answer one question, and show what the model attended to")
    ask.add_argument("question", metavar="QUESTION", help="in quotes")
    _add_model(ask)
    source = ask.add_mutually_exclusive_group()
    about = "a file of graphs (default: those of the run that the model lies in)"
    source.add_argument("--scene-graphs", type=Path, metavar="FILE", help=about)
    source.add_argument("--image", type=Path, metavar="PHOTO", help="a photo; needs --generator")
    ask.add_argument("--image-id", metavar="ID", help="which graph, if there are several")
    about = "one of the candidates for a multiple-choice model; repeat it for each"
    ask.add_argument("--choice", dest="choices", action="append", metavar="TEXT", help=about)
    about = "how many answers to show (default 3)"
    ask.add_argument("--top", type=positive, default=3, metavar="N", help=about)
    ask.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    about = "open a local page for asking questions and looking through a run's mistakes"
    explore = add_command(commands, "explore", about)
    _add_model(explore)
    about = "a file of graphs, offered beside those of the run that the model lies in"
    explore.add_argument("--scene-graphs", type=Path, metavar="FILE", help=about)
    about = "picture files, folders or zip archives; a file's stem is its image id"
    explore.add_argument("--pictures", type=Path, nargs="+", default=[], metavar="PATH", help=about)
    about = "on 127.0.0.1 (default: the first that is free from 7860)"
    explore.add_argument("--port", type=_port, help=about)
    about = "only print the address"
    explore.add_argument("--no-browser", dest="browser", action="store_false", help=about)
