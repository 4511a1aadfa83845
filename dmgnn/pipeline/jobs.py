"""The join between a Snakemake rule and the function of the package that it runs."""

from __future__ import annotations

import json
import logging
from importlib import import_module
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from dmgnn.errors import DmgnnError
from dmgnn.pipeline.code_hash import code_hash
from dmgnn.threads import configure_threads


def job(function: str, /, *, follows_code: bool = True, **settings: Any) -> str:
    """A rule's one param: `module:function`, its named settings, and the hash of its code.

    Snakemake compares params as a set of values without names, so separate ones could hide a swap.
    """
    code = code_hash(function.partition(":")[0]) if follows_code else None
    return json.dumps({"function": function, "settings": settings, "code": code}, sort_keys=True)


def run_job(described: str, inputs: Any, outputs: Any, log: Any, threads: int) -> None:
    """Call the job's function with its settings and with the rule's named files as paths."""
    configure_threads(threads)
    logger = logging.getLogger("dmgnn")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.handlers = [logging.StreamHandler(), logging.FileHandler(log[0], encoding="utf-8")]

    call = json.loads(described)
    module, _, function = call["function"].partition(":")
    paths = {
        name: Path(value) if isinstance(value, str) else [Path(item) for item in value]
        for name, value in (*inputs.items(), *outputs.items())
    }
    try:
        getattr(import_module(module), function)(**paths, **call["settings"])
    except DmgnnError as error:
        with Path(log[0]).open("a", encoding="utf-8") as stream:
            print(f"error: {error}", file=stream)
        raise WorkflowError(str(error)) from None
    except Exception:
        logger.exception("the job failed")
        raise
