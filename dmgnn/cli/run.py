"""`dmgnn run`"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from dmgnn.cli.options.project import PROJECT_CONFIG
from dmgnn.resources import ROOT, SNAKEFILE

# Where the package has what a checkout has in these folders.
_PACKAGED = {"config/": ROOT, "workflow/profiles/": ROOT, "profiles/": ROOT / "workflow"}


def packaged(path: str) -> str:
    """A path such as config/gqa.yaml is the package's, unless this folder has it."""
    for folder, root in _PACKAGED.items():
        if path.startswith(folder) and not Path(path).exists() and (root / path).exists():
            return str(root / path)
    return path


def _resolved(word: str) -> str:
    option, equals, value = word.partition("=")
    return option + equals + packaged(value) if word.startswith("--") else packaged(word)


def snakemake_options(options: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(prog="dmgnn run", add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--configfile", "--configfiles", nargs="+")
    given, _ = parser.parse_known_args(options)
    project = given.directory / PROJECT_CONFIG
    config = ["--configfile", str(project)] if project.exists() and not given.configfile else []
    # In this order, because --configfile would take a target after it for another file.
    return [*config, "--snakefile", str(SNAKEFILE), *map(_resolved, options)]


def run(options: list[str]) -> None:
    """Becomes Snakemake, so that signals and the exit status are Snakemake's own."""
    # -P, or a file in the user's folder could stand in for a module.
    command = [sys.executable, "-P", "-m", "snakemake", *snakemake_options(options)]
    os.execv(sys.executable, command)
