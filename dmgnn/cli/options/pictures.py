"""The options of `dmgnn generate`."""

from __future__ import annotations

from pathlib import Path

from dmgnn.cli.options.shared import Commands, add_command, add_device


def add_commands(commands: Commands) -> None:
    about = "make scene graphs of pictures with a trained generator"
    generate = add_command(commands, "generate", about)
    about = "picture files, folders or zip archives; a file's stem is its image id"
    generate.add_argument("pictures", type=Path, nargs="+", metavar="PICTURES", help=about)
    about = "a generator folder, such as results/gqa/generator"
    generate.add_argument("--generator", type=Path, required=True, metavar="DIR", help=about)
    about = "the graphs, as JSON in GQA's layout"
    generate.add_argument("--out", type=Path, required=True, metavar="FILE", help=about)
    about = "also draw each graph on its picture, as DIR/ID.graph.jpg"
    generate.add_argument("--draw", type=Path, metavar="DIR", help=about)
    add_device(generate, kernel=False)
