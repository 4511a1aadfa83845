"""The process in which a job's function runs. Its argument is a file that holds the call."""

from __future__ import annotations

import errno
import logging
import os
import signal
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json
from dmgnn.pipeline.lifeline import stop_when_cut
from dmgnn.threads import configure_threads

ERROR = "dmgnn: error: "  # in the log, before a message for the user
_IN_TEAM = "--in-team"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _torchrun(processes: int, call_file: str) -> int:
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # or gloo would look up the host's name
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # DDP warns if it finds every weight used
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    worker = ["-m", "dmgnn.pipeline.worker", call_file, _IN_TEAM]
    try:
        run.main([*local, f"--nproc-per-node={processes}", *worker])
    except (ChildFailedError, SignalException):  # the workers have logged why
        return 1
    return 0


def _call(call: dict[str, Any], leads: bool) -> int:
    log_file = logging.FileHandler(call["log"], encoding="utf-8")
    logging.raiseExceptions = False  # on a full disk, every line would print a traceback
    logger = logging.getLogger("dmgnn")
    logger.setLevel(logging.INFO if leads else logging.ERROR)
    logger.propagate = False
    logger.handlers = [logging.StreamHandler(), log_file]
    if not leads:
        os.environ["TQDM_DISABLE"] = "1"
    paths = {
        name: Path(value) if isinstance(value, str) else list(map(Path, value))
        for name, value in call["files"].items()
    }
    try:
        resolve_name(call["function"])(**paths, **call["settings"])
    except DmgnnError as error:
        logger.handlers = [log_file]  # Snakemake prints it
        logger.error("%s%s", ERROR, error)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            logger.error("%s%s; make room and run again", ERROR, os.strerror(error.errno))
        else:
            logger.exception("the job failed")
        return 1
    return 0


def main() -> int:
    stop_when_cut()
    call, in_team = read_json(Path(sys.argv[1])), _IN_TEAM in sys.argv
    configure_threads(call["threads"])
    if call["processes"] > 1 and not in_team:
        return _torchrun(call["processes"], sys.argv[1])
    return _call(call, leads=not in_team or os.environ["RANK"] == "0")


if __name__ == "__main__":
    sys.exit(main())
