"""A hash of the code that a stage uses, since Snakemake does not see edits to imported modules."""

from __future__ import annotations

import json
import re
from pathlib import Path

from dmgnn.files import digest, read_json
from dmgnn.resources import PACKAGE, TABLE_SCHEMAS

# Absolute imports, at any depth, and modules named in a string to be imported later. A string such
# as `module:name` is not followed: a job that loads one says so.
_MENTION = re.compile(
    r"""from (dmgnn[\w.]*) import (\([^)]*\)|.*)|import (dmgnn[\w.]*)|["'](dmgnn[\w.]*)["']"""
)


def _path(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


def _imports(module: str) -> set[str]:
    found = set()
    for origin, names, plain, quoted in _MENTION.findall(_path(module).read_text("utf-8")):
        found |= {origin, plain, quoted, *(f"{origin}.{n}" for n in re.findall(r"\w+", names))}
        if plain == "dmgnn" or (origin == "dmgnn" and re.search(r"\bload\b", names)):
            found.add("dmgnn.__init__")  # the only one with code
    return {name for name in found if name and _path(name).is_file()}


def modules_used(*modules: str) -> set[str]:
    used, waiting = set(), set(modules)
    while waiting:
        used |= waiting
        waiting = {name for importer in waiting for name in _imports(importer)} - used
    return used


def _tables_named(source: str) -> list[Path]:
    """In quotes, or as a field that holds one. Another table reaches a job only as its input."""
    names = {*re.findall(r'"(\w+)"', source), *re.findall(r"(\w+): pa\.Table", source)}
    return sorted(path for path in TABLE_SCHEMAS.glob("*.json") if path.stem in names)


def code_hash(*modules: str) -> str:
    used = modules_used(*modules)
    sources = [_path(name).read_text("utf-8") for name in sorted(used)]
    schemas = _tables_named("".join(sources)) if "dmgnn.parquet" in used else []
    columns = [json.dumps(read_json(path)["columns"]) for path in schemas]
    return digest(sources + columns)
