"""One finished project, and exactly what each change or fault makes it do again."""

import os
import shutil
import signal
import socket
import sqlite3
from contextlib import closing
from copy import deepcopy
from types import SimpleNamespace

import pytest

from tests import faults
from tests.archives import glove_text, small_dataset, write_archives, write_zip
from tests.scenes import REPOSITORY, WORDS
from tests.workflow.project import project
from tests.workflow.running import planned_jobs, snakemake, start

MODELS = {"mine": ["dmgnn", "dmgnn-plus"], "demo": ["commonest"]}
FOLDER = "results/mine/models/dmgnn/seed0"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    top = tmp_path_factory.mktemp("reruns")
    with project(top / "a user's files") as (config, mirror):
        config["downloads"] = str(top / "downloads")
        seconds = faults.unbroken(top / "work", config)
        yield SimpleNamespace(top=top, config=config, mirror=mirror, seconds=seconds)


@pytest.fixture
def work(finished, tmp_path):
    """A copy, so every test also moves the project."""
    return shutil.copytree(finished.top / "work", tmp_path / "a {new} place", symlinks=True)


@pytest.fixture
def config(finished):
    return deepcopy(finished.config)


@pytest.fixture
def own_files(finished):
    folder = finished.top / "a user's files"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    yield folder
    for path, content in before.items():
        path.write_bytes(content)


def jobs(rules, *wildcards):
    return {" ".join([rule, *wildcards]) for rule in rules.split()}


def for_both(rules):
    return {job for dataset in MODELS for job in jobs(rules, dataset, "accuracy")}


def reports(dataset):
    return jobs("tabulate draw_learning_curves draw_accuracy_by_type log_run", dataset, "accuracy")


def training(model, dataset="mine", seed="0"):
    own = jobs("train_model predict_val score_val", dataset, model, seed)
    return own | jobs("log_model", dataset, model) | reports(dataset)


def trainings(*datasets):
    return {job for name in datasets for model in MODELS[name] for job in training(model, name)}


def each_model(rules, *seed):
    return {job for d in MODELS for model in MODELS[d] for job in jobs(rules, d, model, *seed)}


def with_settings(config, **settings):
    config["datasets"]["mine"]["model_settings"]["dmgnn"] = settings
    return config


def test_what_changes_no_result_reruns_nothing(work, config, own_files):
    for path in [*own_files.iterdir(), *work.glob("results/*/data/*.parquet")]:
        path.touch()
    config = with_settings(config, learning_rate="1e-3", pointing=False)  # as it was, and unread
    config |= {"threads": 5, "devices": 2, "checkpoint_seconds": 7}
    elsewhere = {"MLFLOW_TRACKING_URI": f"sqlite:///{work / 'other.db'}"}
    assert planned_jobs(work, config=config, cores=7, **elsewhere) == set()


@pytest.mark.parametrize(
    "settings",
    [{"learning_rate": 0.01}, {"explicit_attributes": False}, {"hidden": 2, "steps": 8}],
    ids=["a rate", "a flag", "two values swapped"],
)
def test_a_setting_reruns_its_model(work, config, settings):
    assert planned_jobs(work, config=with_settings(config, **settings)) == training("dmgnn")


def test_a_new_seed_or_model_adds_only_its_own_jobs(work, config):
    config["datasets"]["mine"]["seeds"] = {"dmgnn": 2}
    config["datasets"]["demo"]["models"].append("question-only")
    expected = training("dmgnn", seed="1") | training("question-only", "demo")
    assert planned_jobs(work, config=config) == expected


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("dmgnn/cli/main.py schemas/tables/unheard_of.json", set()),
        ("dmgnn/kernels/cpu/simd.py", trainings("mine", "demo")),
        ("dmgnn/models/plus/layer.py", training("dmgnn-plus")),
        ("dmgnn/tables/formats.py", for_both("tabulate log_run")),
        ("dmgnn/figures/canvas.py", for_both("draw_learning_curves draw_accuracy_by_type log_run")),
        (
            "dmgnn/evaluation/metrics.py",
            each_model("score_val", "0")
            | each_model("log_model")
            | for_both("tabulate draw_accuracy_by_type log_run"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_reruns_what_uses_that_code(work, config, tmp_path, edited, expected):
    """In a fresh checkout, where every file is newer than the results."""
    for name in ("dmgnn", "workflow", "schemas", "config"):
        shutil.copytree(REPOSITORY / name, tmp_path / name, copy_function=shutil.copy)
    for name in edited.split():
        with (tmp_path / name).open("a") as source:
            source.write('{"columns": {"edited": "bool"}}\n')
    assert planned_jobs(work, config=config, root=tmp_path, PYTHONPATH=str(tmp_path)) == expected


def test_other_word_vectors_rerun_from_the_embeddings_on(work, config, own_files):
    config["datasets"]["mine"]["vectors"]["fit"]["width"] = 16
    write_zip(own_files / "glove.6B.zip", {"glove.6B.50d.txt": glove_text(WORDS[::-1], 50)})
    vectors = jobs("write_corpus fit_glove build_embeddings", "mine") | {"build_embeddings demo"}
    assert planned_jobs(work, config=config) == vectors | trainings("mine", "demo")


def test_a_changed_input_reruns_its_dataset_even_with_an_old_date(work, config, own_files):
    dataset = small_dataset()
    del dataset["extra"]["train"]["x0-0"]
    os.utime(write_archives(own_files, dataset)["extra"], (10**9, 10**9))
    data = "ingest_questions ingest_choices assign_roles write_corpus fit_glove build_embeddings"
    assert planned_jobs(work, config=config) == jobs(data, "mine") | trainings("mine")


def test_a_deleted_table_is_written_again(work, config):
    (work / "results/mine/tables/accuracy.csv").unlink()
    assert planned_jobs(work, config=config) == jobs("tabulate log_run", "mine", "accuracy")


def test_a_change_is_seen_without_snakemakes_own_records(work, config):
    shutil.rmtree(work / ".snakemake")
    assert planned_jobs(work, config=with_settings(config, steps=1)) == training("dmgnn")


def test_a_job_that_outlived_snakemake_counts_with_its_own_settings(work, config):
    """As on a cluster, where only the Snakemake that submitted a job records it."""
    changed = with_settings(deepcopy(config), epochs=1)
    snakemake(work, FOLDER, "--drop-metadata", config=changed)
    assert planned_jobs(work, FOLDER, config=changed) == set()
    assert planned_jobs(work, FOLDER, config=config) == {"train_model mine dmgnn 0"}


def test_another_checkout_shares_the_downloads(finished, config, tmp_path):
    expected = {"ingest_scenes mine"}
    assert planned_jobs(tmp_path, "results/mine/data/scenes.parquet", config=config) == expected


def test_a_mistake_in_an_ablation_stops_the_run_before_any_job(config, tmp_path):
    config["datasets"]["mine"]["model_settings"]["base-rel"] = {"heads": 7}
    printed = snakemake(tmp_path, "ablation", config=config, check=False)
    assert "model base-rel: question_hidden (10) should be a multiple of heads (7)" in printed
    assert not (tmp_path / "results/mine").exists()


def test_a_deleted_store_is_refilled_without_training(finished, work, config):
    for path in work.glob("results/mlflow.*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert planned_jobs(work, config=config) == each_model("log_model") | for_both("log_run")
    snakemake(work, config=config | {"run": ["demo"]})
    assert faults.outcome(work, "demo") == faults.outcome(finished.top / "work", "demo")


def test_a_failing_model_and_a_dead_server_lose_nothing_else(work, config):
    config["run"] = ["demo"]
    config["datasets"]["demo"] |= {
        "models": ["question-only", "commonest"],
        "model_settings": {"question-only": {"learning_rate": 1e30}, "commonest": {"answers": 9}},
    }
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        dead = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        dead["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
        printed = snakemake(work, config=config, check=False, **dead)
    assert "it diverged; lower learning_rate from 1e+30" in printed
    assert "MLflow failed" in printed
    left = training("question-only", "demo") | {"log_model demo commonest"}
    assert planned_jobs(work, config=config) == left

    snakemake(work, "results/demo/mlflow/models/commonest.json", config=config)
    with closing(sqlite3.connect(work / "results/mlflow.db")) as store:
        names = store.execute("SELECT name FROM runs WHERE name LIKE 'commonest seed%'").fetchall()
    assert sorted(names) == [("commonest seed0",), ("commonest seed0 (old 1)",)]


@pytest.mark.parametrize("devices", [1, 2])
def test_sigterm_saves_a_checkpoint_and_fails(work, config, devices):
    """Only Snakemake gets the signal, and the training would go on for an hour."""
    config = with_settings(config, epochs=10_000) | {"devices": devices}
    with start(work, FOLDER, config=config) as process:
        try:
            assert any("epoch 1/" in line for line in process.stdout)
        finally:
            process.send_signal(signal.SIGTERM)
        process.stdout.read()
    assert process.returncode > 0
    assert len(list(work.glob("results/mine/checkpoints/dmgnn/seed0/*/*.pt"))) == 1
    assert not (work / FOLDER).exists()


def test_kills_change_no_result(finished, config, tmp_path):
    """`python -m tests.faults` kills 30 times, in every stage."""
    config |= {"run": ["mine"], "downloads": "resources/downloads"}
    stages = ["download_archive", "build_dual_graphs", "dmgnn-plus", "log_model"]
    faults.broken(tmp_path, config, finished.mirror, stages, finished.seconds, seed=0)
    assert faults.outcome(tmp_path, "mine") == faults.outcome(finished.top / "work", "mine")
    assert faults.resumes(tmp_path) == 1
