"""Reading config files where Snakemake does not do it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config
from snakemake_interface_common.exceptions import WorkflowError

from dmgnn.errors import DmgnnError
from dmgnn.resources import DEFAULT_CONFIG


def merged_config(files: list[Path], changes: dict[str, Any]) -> dict[str, Any]:
    """Over the default config, as Snakemake merges them."""
    config: dict[str, Any] = {}
    for path in (DEFAULT_CONFIG, *files):
        try:
            update_config(config, load_configfile(path))
        except (WorkflowError, UnicodeDecodeError) as error:
            cause = " ".join(str(error.__context__ or error).split())
            raise DmgnnError(f"{path} is not a config in UTF-8 YAML: {cause}") from error
    update_config(config, changes)
    return config
