"""The options of `dmgnn run`, `dmgnn init` and `dmgnn inspect`."""

from __future__ import annotations

from dmgnn.cli.options.shared import Commands


def add_commands(commands: Commands) -> None:
    pass
