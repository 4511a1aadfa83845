"""The options of `dmgnn ask` and `dmgnn explore`."""

from __future__ import annotations

from dmgnn.cli.options.shared import Commands


def add_commands(commands: Commands) -> None:
    pass
