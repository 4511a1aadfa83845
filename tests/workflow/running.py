"""Running the real Snakemake in a folder of its own."""

import os
import re
import subprocess
import sys

import yaml

from tests.scenes import REPOSITORY

TARGETS = {
    *("default", "all", "download", "ingest", "vectors", "graphs", "train", "evaluate"),
    *("tables", "figures", "track", "ablation", "baselines"),
}


def start(folder, *arguments, config=None, files=(), root=REPOSITORY, cores="all", **variables):
    """In a process group of its own. `config` is merged over the config `files`."""
    folder.mkdir(exist_ok=True)
    if config:
        (folder / "changes.yaml").write_text(yaml.safe_dump(config))
        files = [*files, folder / "changes.yaml"]
    snakefile = root / "Snakefile" if root == REPOSITORY else root / "workflow" / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", snakefile, f"--cores={cores}"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
    return subprocess.Popen(
        command + (["--configfile", *files] if files else []),
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    )


def snakemake(folder, *arguments, check=True, **options):
    """Returns all that it printed."""
    with start(folder, *arguments, **options) as process:
        try:
            printed, _ = process.communicate()
        finally:
            process.terminate()  # Ctrl-C does not reach its group
    assert (process.returncode == 0) == check, printed
    return printed


def planned(folder, *arguments, **options):
    """How many jobs each rule would run."""
    printed = snakemake(folder, "--dry-run", *arguments, **options)
    counts = re.findall(r"^(\w+) +(\d+)$", printed, re.MULTILINE)
    return {rule: int(count) for rule, count in counts if rule not in {"total", *TARGETS}}


def planned_jobs(folder, *arguments, **options):
    """Each job that would run, as its rule and then its wildcards."""
    printed = snakemake(folder, "--dry-run", *arguments, **options)
    jobs = re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    wildcards: (.*)", printed, re.M)
    return {" ".join([rule, *re.findall(r"=([^,]*)", wildcards)]) for rule, wildcards in jobs}
