"""Visual Genome's alias lists: lines of labels, of which the first stands for the others."""

from __future__ import annotations

from pathlib import Path

from dmgnn.datasets.records import tidy
from dmgnn.errors import DmgnnError


def read_aliases(path: Path) -> dict[str, str]:
    """What each alias becomes. One that is on several lines goes by the first of them."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise DmgnnError(f"{path} is not UTF-8 text: {error}") from error
    parents: dict[str, str] = {}

    # A line's first label may itself be an alias: "next to a" is "next to", which is "near".
    def final(name: str) -> str:
        while name in parents:
            name = parents[name]
        return name

    for line in lines:
        names = [name for name in map(tidy, line.split(",")) if name]
        for alias in names[1:]:
            if alias not in parents and final(names[0]) != alias:  # which would close a circle
                parents[alias] = names[0]
    if not parents:
        raise DmgnnError(f"{path} has no aliases: expected lines of labels separated by commas")
    return {alias: final(alias) for alias in parents}
