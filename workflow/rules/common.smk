import os
import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from dmgnn.errors import DmgnnError
from dmgnn.pipeline.code_hash import hash_texts
from dmgnn.pipeline.jobs import job, run_job
from dmgnn.pipeline.plan import Plan
from dmgnn.tracking.store import how_to_open

try:
    plan = Plan(config)
except DmgnnError as error:
    raise WorkflowError(str(error)) from None

GLOVE_SCRIPT = ROOT / "workflow" / "scripts" / "fit_glove.py"

# Through the environment: a path in the rule would make moving the checkout a reason to rerun.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
os.environ.update(
    DMGNN_GLOVE_PYTHON="" if IN_CONDA else sys.executable,
    DMGNN_GLOVE_SCRIPT=str(GLOVE_SCRIPT),
)


wildcard_constraints:
    dataset="|".join(map(re.escape, plan.datasets)),
    model="[^/]+",
    seed="0|[1-9][0-9]*",


def glove_script_arguments(wildcards):
    settings = plan[wildcards].config["vectors"]["fit"]
    return [f"--{name}={value}" for name, value in sorted(settings.items())]


def show_results(jobs):
    jobs = list(jobs)
    for table in (each.output.markdown for each in jobs if each.name == "tabulate"):
        print("", Path(table).read_text(encoding="utf-8"), f"Table: {table}", sep="\n")
    if any(each.name in ("log_run", "log_benchmark") for each in jobs):
        print(f"Compare the runs in MLflow:\n  {how_to_open()}\n")
