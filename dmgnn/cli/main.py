"""The `dmgnn` command. A subcommand's module is imported only to run it, so help is instant."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from typing import Any

from dmgnn.cli.options import asking, batch, pictures, project
from dmgnn.errors import DmgnnError
from dmgnn.threads import configure_threads


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dmgnn",
        description="Answer questions about pictures from their scene graphs. "
        "To train models, run `dmgnn run --cores all`.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for group in (project, asking, pictures, batch):
        group.add_commands(commands)
    return parser


def _arguments(words: list[str]) -> dict[str, Any]:
    # argparse cannot leave options that it does not know as they are, in order and with a `--`.
    if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]):
        return {"command": "run", "options": words[1:]}
    return vars(_parser().parse_args(words))


def main(argv: list[str] | None = None) -> int:
    arguments = _arguments(sys.argv[1:] if argv is None else argv)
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
