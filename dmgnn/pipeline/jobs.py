"""The join between a Snakemake rule and the function of the package that it runs.

A rule has `params: job=job("dmgnn.module:function", **settings)` and
`run: run_job(params.job, input, output, log, threads)`. The default profile has Snakemake run that
in a thread of its own process, so the only process that a job starts is its worker. The call
reaches the worker as JSON, and no shell sees a path or a setting.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from snakemake.exceptions import WorkflowError

from dmgnn.errors import DmgnnError
from dmgnn.files import digest, remove_drafts
from dmgnn.pipeline import ledger, worker
from dmgnn.pipeline.code_hash import code_hash
from dmgnn.pipeline.gpus import GPUS
from dmgnn.pipeline.lifeline import LIFELINE
from dmgnn.resources import PACKAGE

_planned_code_hash = cache(code_hash)


def job(
    function: str,
    /,
    *,
    follows_code: bool = True,
    uses: Sequence[str] = (),
    content: Any = None,
    **settings: Any,
) -> str:
    """A rule's one param: `module:function`, its named settings, and the hash of its code.

    `uses` names, in the same form, code that the function loads by a setting. `content` is anything
    else whose change should rerun the job. Snakemake compares params as a set of values without
    names, so separate ones could hide a swap.
    """
    modules = [name.partition(":")[0] for name in (function, *uses) if follows_code]
    described = {"function": function, "settings": settings, "content": content}
    code = {"modules": modules, "code": _planned_code_hash(*modules)}
    return json.dumps(described | code, sort_keys=True)


def run_job(
    described: str,
    inputs: Any,
    outputs: Any,
    log: Any,
    threads: int,
    *,
    device: str = "cpu",
    processes: int = 1,
    checkpoints: str | None = None,
    **options: Any,
) -> None:
    """Call the job's function with its settings and with the rule's named files as paths.

    Unless `device` is `cpu`, each of its `processes` gets a GPU of its own, where there are any.
    The folder `checkpoints` outlives a failure and not a success; the function gets one within it
    that only the same settings and code get. `options` are arguments that change no result.
    """
    call = json.loads(described)
    files = {
        name: str(value) if isinstance(value, str) else list(map(str, value))
        for name, value in (*inputs.items(), *outputs.items())
    }
    for output in outputs:
        remove_drafts(Path(output))
    noted = outputs if call["modules"] else ()  # a download follows nothing that could change
    try:
        with GPUS.lent(0 if device == "cpu" else processes) as visible:
            call["code"] = code_hash(*call["modules"])  # it may have been edited since the plan
            described = json.dumps(call, sort_keys=True)
            if checkpoints:
                files["checkpoints"] = f"{checkpoints}/{digest(described)}"
            call["settings"] |= options
            call |= {"files": files, "log": str(log[0]), "processes": processes}
            with ledger.noting(described, inputs, noted):
                _run_worker(call | {"threads": max(1, threads // processes)}, visible)
    except (DmgnnError, OSError) as error:
        raise WorkflowError(str(error)) from None
    if checkpoints:
        shutil.rmtree(checkpoints, ignore_errors=True)


def _run_worker(call: dict[str, Any], variables: dict[str, str]) -> None:
    # The very code that was hashed, also where another checkout is the one installed.
    search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.getenv("PYTHONPATH")]))
    environment = os.environ | variables | {"PYTHONPATH": search_path, "PYTHONSAFEPATH": "1"}
    with NamedTemporaryFile("w", prefix="dmgnn-call-", encoding="utf-8") as file:
        print(json.dumps(call), file=file, flush=True)
        command = [sys.executable, "-m", worker.__name__, file.name]
        status = subprocess.run(command, stdin=LIFELINE.end, env=environment).returncode
    if not status:
        return
    log = Path(call["log"])
    logged = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    if worker.ERROR in logged:
        raise DmgnnError(logged.rpartition(worker.ERROR)[2])
    cause = f"was killed by {signal.Signals(-status).name}" if status < 0 else "failed"
    raise DmgnnError(f"{call['function']} {cause}")
