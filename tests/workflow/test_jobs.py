"""Real workers, started as a rule starts them."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from snakemake.exceptions import WorkflowError
from snakemake.iocontainers import Namedlist

from dmgnn.pipeline import jobs
from dmgnn.pipeline.gpus import Gpus
from dmgnn.pipeline.jobs import job, run_job

FUNCTIONS = '''
import os, resource, time
from pathlib import Path
from dmgnn.files import write_text

def hold_card(out, together):
    """Fails if another job holds the card. Waits until `together` jobs have started."""
    card = os.environ["CUDA_VISIBLE_DEVICES"]
    Path(f"held {card}").mkdir()
    write_text(out, card)
    while len(list(Path().glob("out*"))) < together:
        time.sleep(0.01)
    Path(f"held {card}").rmdir()

def overflow(out):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    write_text(out, "x" * 2000)

def resume(out, checkpoints, rate, fail):
    write_text(out, str((checkpoints / "state").exists()))
    write_text(checkpoints / "state", "")
    assert not fail
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "functions.py").write_text(FUNCTIONS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(jobs, "GPUS", Gpus())


def run(function, settings, out="out", **options):
    described = job(f"functions:{function}", follows_code=False, **settings)
    run_job(described, Namedlist(), Namedlist(fromdict={"out": out}), [f"log {out}"], 1, **options)
    return Path(out).read_text()


def test_parallel_jobs_each_get_a_gpu_of_their_own(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2")
    with ThreadPoolExecutor(4) as pool:
        running = [
            pool.submit(run, "hold_card", {"together": 2}, f"out{n}", device="auto")
            for n in range(4)
        ]
    assert {each.result() for each in running} == {"5", "2"}


@pytest.mark.parametrize(("visible", "expected"), [(None, "GPU-a,GPU-b"), ("", None), ("-1", None)])
def test_gpus_are_those_of_nvidia_smi_unless_some_are_named(monkeypatch, visible, expected):
    Path("nvidia-smi").write_text("#!/bin/sh\necho GPU-a; echo GPU-b; echo GPU-c\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with Gpus().lent(2) as variables:
        assert variables.get("CUDA_VISIBLE_DEVICES") == expected


def test_more_devices_than_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(WorkflowError, match="devices is 2, but only 1"):
        run("hold_card", {}, device="auto", processes=2)


def test_a_full_disk_is_named_and_leaves_no_file():
    Path(".out.123.draft").write_text("left by a kill")
    with pytest.raises(WorkflowError, match="File too large; make room"):
        run("overflow", {})
    assert sorted(path.name for path in Path().glob("*out*")) == ["log out"]


def test_checkpoints_outlive_a_failure_and_serve_only_the_same_job():
    for rate in (1, 2):
        with pytest.raises(WorkflowError):
            run("resume", {"rate": rate}, checkpoints="kept", fail=True)
        assert Path("out").read_text() == "False"
    assert run("resume", {"rate": 1}, checkpoints="kept", fail=False) == "True"
    assert not Path("kept").exists()
