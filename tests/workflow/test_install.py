"""The package as users get it: installed into an environment of its own, and run elsewhere."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

from tests.own_data import own_dataset, save
from tests.scenes import REPOSITORY

PACKAGED = ["dmgnn", "config", "schemas", "workflow", "pyproject.toml", "README.md"]


def call(*command, cwd, check=True):
    hidden = ("MLFLOW_", "PYTHONPATH", "GIT_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, cwd=cwd, env=environment, **merged)
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


def install(folder, requirement):
    """It sees this environment's libraries. A folder in a .pth file has its own ones ignored."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    flags = [
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-compile",
    ]
    call(folder / "bin/python", "-m", "pip", "install", *flags, requirement, cwd=folder)
    where = call(folder / "bin/python", "-c", "import dmgnn; print(dmgnn.__file__)", cwd=folder)
    assert Path(where.strip()).is_relative_to(site)
    return folder / "bin/dmgnn"


@pytest.fixture
def work(tmp_path):
    (tmp_path / "my work").mkdir()
    return tmp_path / "my work"


def test_from_a_git_url_it_runs_the_demo_in_an_empty_folder(tmp_path, work):
    clone = tmp_path / "clone"
    clone.mkdir()
    for name in PACKAGED:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, clone / name)
    shutil.copy(REPOSITORY / ".gitignore", clone)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        call(*git, *step, cwd=clone)
    dmgnn = install(tmp_path / "env", f"git+{clone.as_uri()}")
    small = ["--config", "datasets={demo: {demo: {images: 100}}}"]
    printed = call(dmgnn, "run", "ingest", "--cores", "all", *small, cwd=work)
    assert "dmgnn/bundled/workflow/profiles/default" in printed
    assert (
        sum(json.loads((work / "results/demo/data/images.json").read_text())["images"].values())
        == 100
    )


def test_from_a_wheel_it_learns_from_own_files_and_survives_a_bad_one(tmp_path, work):
    call(sys.executable, "-m", "build", "-w", "--no-isolation", "-o", tmp_path, cwd=REPOSITORY)
    dmgnn = install(tmp_path / "env", next(tmp_path.glob("*.whl")))
    triples, questions = own_dataset(40)
    save(work / "graphs.csv", triples, delimiter=";")
    asked = save(work / "questions.csv", questions)
    call(dmgnn, "init", cwd=work)
    config = yaml.safe_load((work / "dmgnn.yaml").read_text())
    config["datasets"]["mine"] |= {
        "vectors": {"name": "fitted"},
        "models": ["dmgnn-plus"],
        "epoch_images": 100,
        "model_settings": {"dmgnn-plus": {"kernel": "scatter"}},  # which needs no compiling
    }
    (work / "dmgnn.yaml").write_text(yaml.safe_dump(config))
    run = [dmgnn, "run", "evaluate", "--cores", "1"]
    call(*run, cwd=work)
    (metrics,) = work.glob("results/mine/**/dmgnn-plus/seed0/metrics.json")
    assert json.loads(metrics.read_text())["accuracy"] > 75  # guessing gets 35

    def results():
        return {
            path: path.read_bytes() for path in work.glob("results/mine/**/*") if path.is_file()
        }

    before = results()
    save(asked, [*questions, questions[0] | {"image_id": "7"}])
    printed = call(*run, cwd=work, check=False)
    assert "questions.csv: line 82 asks about image '7'" in printed
    assert "Traceback" not in printed
    assert results() == before
    save(asked, questions)
    assert "Nothing to be done" in call(*run, cwd=work)
