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


def snakemake(folder, *arguments, config=None, files=(), root=REPOSITORY, check=True, **variables):
    """Returns all that it printed. `config` is merged over the config `files`."""
    folder.mkdir(exist_ok=True)
    if config:
        (folder / "changes.yaml").write_text(yaml.safe_dump(config))
        files = [*files, folder / "changes.yaml"]
    snakefile = root / "Snakefile" if root == REPOSITORY else root / "workflow" / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", snakefile, "--cores", "all"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
    done = subprocess.run(
        command + (["--configfile", *files] if files else []),
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


def planned(folder, *arguments, **options):
    """How many jobs each rule would run."""
    printed = snakemake(folder, "--dry-run", *arguments, **options)
    counts = re.findall(r"^(\w+) +(\d+)$", printed, re.MULTILINE)
    return {rule: int(count) for rule, count in counts if rule not in {"total", *TARGETS}}
