import os
import re
import sys
from pathlib import Path

from dmgnn.errors import DmgnnError
from dmgnn.pipeline.code_hash import hash_files
from dmgnn.pipeline.jobs import job, run_job
from dmgnn.pipeline.plan import Plan
from dmgnn.tracking.store import how_to_open

try:
    plan = Plan(config)
except DmgnnError as error:
    raise WorkflowError(str(error)) from None

GLOVE_SCRIPT = ROOT / "workflow" / "scripts" / "fit_glove.py"

# Shell rules get Snakemake's own Python, activated or not, unless `--sdm conda` gives another.
# Naming it in the rule would make every move of the checkout a reason to rerun.
os.environ.update(
    PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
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
