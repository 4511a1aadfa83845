"""The join between a Snakemake rule and the function of the package that it runs.

A rule has `params: job=job("dmgnn.module:function", **settings)` and
`run: run_job(params.job, input, output, log, threads)`. The default profile has Snakemake run that
in a thread of its own process, so the only process that a job starts is its worker. The call
reaches the worker as JSON, and no shell sees a path or a setting.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from dmgnn.pipeline import worker
from dmgnn.pipeline.code_hash import code_hash
from dmgnn.resources import PACKAGE


def job(
    function: str, /, *, follows_code: bool = True, content: Any = None, **settings: Any
) -> str:
    """A rule's one param: `module:function`, its named settings, and the hash of its code.

    `content` is anything else whose change should rerun the job. Snakemake compares params as a
    set of values without names, so separate ones could hide a swap.
    """
    code = code_hash(function.partition(":")[0]) if follows_code else None
    described = {"function": function, "settings": settings, "code": code, "content": content}
    return json.dumps(described, sort_keys=True)


def run_job(described: str, inputs: Any, outputs: Any, log: Any, threads: int) -> None:
    """Call the job's function with its settings and with the rule's named files as paths.

    It gets a process of its own: Snakemake runs this in a thread, which Ctrl-C would not stop.
    """
    files = {
        name: str(value) if isinstance(value, str) else list(map(str, value))
        for name, value in (*inputs.items(), *outputs.items())
    }
    call = json.loads(described) | {"files": files, "log": str(log[0]), "threads": threads}
    command = [sys.executable, "-P", "-m", worker.__name__]
    # The very code that was hashed, also where another checkout is the one installed.
    search_path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.getenv("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": search_path}
    status = subprocess.run(command, input=json.dumps(call).encode(), env=environment).returncode
    if status == worker.BAD_INPUT:
        raise WorkflowError(Path(log[0]).read_text(encoding="utf-8").rpartition(worker.ERROR)[2])
    if status:
        cause = f"was killed by {signal.Signals(-status).name}" if status < 0 else "failed"
        raise WorkflowError(f"{call['function']} {cause}")
