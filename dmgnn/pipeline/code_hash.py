"""A hash of the code that a stage uses, since Snakemake does not see edits to imported modules."""

from __future__ import annotations

import json
import re
from functools import cache
from pathlib import Path

from dmgnn.files import digest, read_json
from dmgnn.resources import PACKAGE, TABLE_SCHEMAS

# Absolute imports, at any depth, and modules named in a string to be imported later.
_MENTION = re.compile(
    r"""from (dmgnn[\w.]*) import (\([^)]*\)|.*)|import (dmgnn[\w.]*)|["'](dmgnn[\w.]*)["']"""
)


def _path(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for origin, names, plain, quoted in _MENTION.findall(_path(module).read_text("utf-8")):
        found |= {origin, plain, quoted, *(f"{origin}.{n}" for n in re.findall(r"\w+", names))}
    return {name for name in found if name and _path(name).is_file()}


def modules_used(module: str) -> set[str]:
    used, waiting = set(), {module}
    while waiting:
        used |= waiting
        waiting = {name for importer in waiting for name in _imports(importer)} - used
    return used


def _tables_named(source: str) -> list[Path]:
    """In quotes, or as a field that holds one. Another table reaches a job only as its input."""
    names = {*re.findall(r'"(\w+)"', source), *re.findall(r"(\w+): pa\.Table", source)}
    return sorted(path for path in TABLE_SCHEMAS.glob("*.json") if path.stem in names)


@cache
def code_hash(module: str) -> str:
    used = modules_used(module)
    sources = [_path(name).read_text("utf-8") for name in sorted(used)]
    schemas = _tables_named("".join(sources)) if "dmgnn.parquet" in used else []
    columns = [json.dumps(read_json(path)["columns"]) for path in schemas]
    return digest(sources + columns)
