"""The options of `dmgnn run`, `dmgnn init` and `dmgnn inspect`."""

from __future__ import annotations

from pathlib import Path

from dmgnn.cli.options.shared import GRAPH_FILE, QUESTION_FILE, Commands, add_command

PROJECT_CONFIG = Path("dmgnn.yaml")


def add_commands(commands: Commands) -> None:
    about = f"run the workflow: on {PROJECT_CONFIG} if this folder has one, or else on the demo"
    run = add_command(commands, "run", about)
    about = "Snakemake's targets and options, such as --cores all, --dry-run or --configfile FILE"
    run.add_argument("options", nargs="*", metavar="OPTION", help=about)

    init = add_command(commands, "init", f"write {PROJECT_CONFIG}, a config for your own dataset")
    about = "the dataset's name, and its folder in results/ (default: mine)"
    init.add_argument("name", nargs="?", default="mine", help=about)
    inspect = add_command(commands, "inspect", "summarise a dataset, and check its files")
    for parser in (init, inspect):
        for name, about in (("--scene-graphs", GRAPH_FILE), ("--questions", QUESTION_FILE)):
            parser.add_argument(name, type=Path, nargs="+", default=[], metavar="FILE", help=about)

    about = f"without --scene-graphs, its datasets are summarised (default: {PROJECT_CONFIG})"
    inspect.add_argument("--configfile", type=Path, nargs="+", metavar="FILE", help=about)
    about = "GloVe as text or as its zip archive (default: the config's, if they are on disk)"
    inspect.add_argument("--vectors", type=Path, metavar="FILE", help=about)
    inspect.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
