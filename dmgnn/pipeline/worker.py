"""The process in which a job's function runs. It reads the call from standard input."""

from __future__ import annotations

import json
import logging
import signal
import sys
from importlib import import_module
from pathlib import Path

from dmgnn.errors import DmgnnError
from dmgnn.threads import configure_threads

BAD_INPUT = 3  # the exit status after which the log ends with ERROR and a message
ERROR = "dmgnn: error: "


def main() -> int:
    call = json.load(sys.stdin)
    configure_threads(call["threads"])
    log_file = logging.FileHandler(call["log"], encoding="utf-8")
    logger = logging.getLogger("dmgnn")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.handlers = [logging.StreamHandler(), log_file]
    module, _, function = call["function"].partition(":")
    paths = {
        name: Path(value) if isinstance(value, str) else list(map(Path, value))
        for name, value in call["files"].items()
    }
    try:
        getattr(import_module(module), function)(**paths, **call["settings"])
    except DmgnnError as error:
        logger.handlers = [log_file]  # Snakemake prints it
        logger.error("%s%s", ERROR, error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:
        logger.exception("the job failed")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
