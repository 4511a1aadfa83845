"""Kills the workflow at random moments of its stages, resumes it, and compares the results.

python -m tests.faults [--kills 30] [--seed 0] [--pictures]
"""

import argparse
import os
import random
import re
import signal
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

from dmgnn.files import read_json
from tests.workflow.project import picture_project, project
from tests.workflow.running import TARGETS, snakemake, start

# These stages keep unfinished work. Their kills wait until there is some that is new.
KEPT = {
    "train_model": "results/*/checkpoints/*/*/*/*.pt",
    "download_archive": "resources/downloads/*/*.part",
}
FIRST_FILE = {  # of the outputs that are folders
    "train_model": "training.json",
    "train_generator": "training.json",
    "fetch_detector": "config.json",
}
REPEATED = ["dmgnn", "dmgnn-plus", "log_model", "dmgnn", "dmgnn-plus", "download_archive"]
PICTURE_STAGES = 2 * ["fetch_detector", "detect_shard", "train_generator"] + ["measure_generator"]
_STARTED = re.compile(r"^localrule (\w+):\n(?:    .*\n)*?    output: ([^,\n]+).*\n\Z", re.MULTILINE)


def lines_of(process):
    """What it prints, and an empty line every few milliseconds, until all its processes end."""
    lines = Queue()
    Thread(target=lambda: [*map(lines.put, process.stdout), lines.put(None)]).start()
    while True:
        try:
            line = lines.get(timeout=0.004)
        except Empty:
            line = ""
        if line is None:
            return
        yield line


def unbroken(folder, config):
    """Runs it, and returns the seconds that each rule's quickest job took."""
    seconds, printed = {}, ""
    with start(folder, config=config, cores=1) as process:
        for line in process.stdout:
            printed += line
            if line.startswith("localrule "):
                rule, began = line.split()[1].rstrip(":"), time.monotonic()
            elif line.startswith("Finished jobid") and rule not in TARGETS:
                seconds[rule] = min(time.monotonic() - began, seconds.get(rule, float("inf")))
    assert process.returncode == 0, printed
    return seconds


def kept_work(folder, rule):
    with suppress(FileNotFoundError):  # a file was moved meanwhile
        sizes = {path: path.stat() for path in folder.glob(KEPT[rule])}
        return {(path, stat.st_mtime_ns) for path, stat in sizes.items() if stat.st_size}
    return set()


def _stage(rule, output):
    """A rule, or for a training its model, so that kills reach each of those that resume."""
    return Path(output).parent.name if rule == "train_model" else rule


def _await_moment(lines, folder, mirror, wanted, seconds, rng):
    """Returns the stage that is running. At the latest, that is when its first output appears."""
    printed = ""
    for line in lines:
        printed += line
        job = line and _STARTED.search(printed[-3000:])
        if job and wanted[stage := _stage(*job.groups())]:
            break
    else:
        raise AssertionError(f"no job was left for {+wanted}:\n{printed}")
    rule, output = job[1], folder / job[2]
    output /= FIRST_FILE.get(rule, "")
    if rule in KEPT:
        mirror.script, before = ["stall"], kept_work(folder, rule)
        while not kept_work(folder, rule) - before and not output.exists():
            next(lines)
        delay = rng.uniform(0, 0.2)
    else:
        delay = seconds[rule] * (1 - rng.random() ** 2)  # mostly late: a job starts by importing
    deadline = time.monotonic() + delay
    while time.monotonic() < deadline and not output.exists():
        next(lines)
    mirror.script = []
    return stage, "with an output written" if output.exists() else f"after {delay:.2f} s"


def broken(folder, config, mirror, stages, seconds, seed):
    """One kill in a job of each of `stages`, each followed by the README's way to resume."""
    rng, wanted = random.Random(seed), Counter(stages)
    config = config | {"checkpoint_seconds": 0.05}
    while +wanted:
        with start(folder, config=config, cores=1) as process:
            try:
                lines = lines_of(process)
                stage, moment = _await_moment(lines, folder, mirror, wanted, seconds, rng)
                kill = os.killpg if rng.random() < 0.75 else os.kill
                kill(process.pid, signal.SIGKILL)
                finished = "Finished jobid" in "".join(lines)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        whom = "everything" if kill is os.killpg else "Snakemake alone"
        print(f"killed {whom} {'just after' if finished else 'in'} {stage}, {moment}", flush=True)
        wanted[stage] -= 1
        snakemake(folder, "--unlock")
    snakemake(folder, config=config)


def outcome(folder, dataset):
    """All that must not depend on kills."""
    results = folder / "results"
    patterns = ("tables/*", "models/*/*/weights.safetensors", "evaluations/*/*/metrics.json")
    paths = [path for pattern in patterns for path in (results / dataset).glob(pattern)]
    query = """
        SELECT runs.name, status, (SELECT count(*) FROM metrics WHERE run_uuid = runs.run_uuid)
        FROM runs JOIN experiments USING (experiment_id) WHERE experiments.name = ?
    """
    with closing(sqlite3.connect(results / "mlflow.db")) as store:
        runs = sorted(store.execute(query, [dataset]))
    litter = (".mlflow.db*", f"{dataset}/**/*.draft", f"{dataset}/checkpoints/**/*.pt")
    return {str(path.relative_to(results)): path.read_bytes() for path in paths} | {
        "runs": runs,
        "litter": [path for pattern in litter for path in results.glob(pattern)],
    }


def resumes(folder):
    records = folder.glob("results/*/models/*/*/training.json")
    return sum(read_json(path)["resumes"] for path in records)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pictures", action="store_true", help="kill the generator's stages")
    arguments = parser.parse_args()
    chosen = picture_project if arguments.pictures else project
    with tempfile.TemporaryDirectory() as name, chosen(Path(name, "own")) as (config, mirror):
        whole, killed = Path(name, "whole"), Path(name, "killed")
        seconds = unbroken(whole, config)
        once = [rule for rule in seconds if rule != "train_model"]
        stages = [*once, *REPEATED * arguments.kills][: arguments.kills]
        if arguments.pictures:
            stages = PICTURE_STAGES
        broken(killed, config, mirror, stages, seconds, arguments.seed)
        for dataset in config["run"]:
            expected, found = outcome(whole, dataset), outcome(killed, dataset)
            if differing := [
                key for key in expected | found if expected.get(key) != found.get(key)
            ]:
                raise SystemExit(f"after the kills, these differ: {differing}\n{found['runs']}")
        print(
            f"{len(stages)} kills, and {resumes(killed)} resumes from a checkpoint: "
            "the tables, weights, scores and MLflow runs equal those of an unbroken run"
        )


if __name__ == "__main__":
    main()
