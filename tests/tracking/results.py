"""Scored trainings laid out as under `results/`, with chosen answers, and a store to log to."""

import atexit
import shutil
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

import polars as pl
from mlflow import MlflowClient

from dmgnn.evaluation.metrics import evaluate
from dmgnn.files import read_json, sha256, write_json, write_text
from dmgnn.tracking.runs import log_comparison
from dmgnn.tracking.store import tracking_uri
from tests.scenes import REPOSITORY

QUESTIONS = 40
# As the first release wrote it, so without the newer settings.
RELEASED = read_json(REPOSITORY / "tests/stored/v1/model/training.json")
_clock = count(int(RELEASED["started"]), 10)


@cache
def _empty_store():
    """Making one takes seconds."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    return folder / "mlflow.db"


def enter_checkout(folder, monkeypatch):
    (folder / "results").mkdir(parents=True)
    shutil.copy(_empty_store(), folder / "results")
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def _questions(size, text, answer):
    number = pl.int_range(size)
    return pl.select(
        question_id=pl.format("q{}", number),
        image_id=pl.format("i{}", number // 4),
        question=pl.lit(text),
        answer=pl.lit(answer, pl.String),
        is_balanced=True,
        structural=pl.when(number % 2 == 0).then(pl.lit("query")).otherwise(pl.lit("verify")),
        entailed=pl.lit(None, pl.List(pl.String)),
        steps=pl.lit(None, pl.Int32),
        **dict.fromkeys(["group", "semantic", "detailed", "kind"], pl.lit(None, pl.String)),
    )


def train(
    model,
    seed=0,
    right=range(20),
    *,
    dataset="toy",
    losses=(2.0, 1.0),
    size=QUESTIONS,
    text="What colour is it?",
    answer="red",
    record=None,
    **settings,
):
    """`right` numbers the questions that it gets right. Each call is a new training."""
    started = next(_clock)
    history = [RELEASED["history"][0] | {"loss": loss} for loss in losses]
    training = RELEASED | {"seed": seed, "started": started, "finished": started + 5}
    training |= {"settings": RELEASED["settings"] | settings, "history": history} | (record or {})
    trained = Path(f"results/{dataset}/models/{model}/seed{seed}")
    shutil.copytree(REPOSITORY / "tests/stored/v1/model", trained, dirs_exist_ok=True)
    write_json(trained / "training.json", training)

    questions = _questions(size, text, answer)
    is_right = pl.int_range(size).is_in(list(right))
    prediction = pl.when(is_right).then(pl.lit("red")).otherwise(pl.lit("blue"))
    scored = evaluate(
        questions, questions.select("question_id", prediction=prediction, confidence=0.5)
    )
    folder = Path(f"results/{dataset}/evaluations/{model}/seed{seed}")
    write_json(folder / "metrics.json", scored.metrics)
    write_json(folder / "submission.json", [])
    scored.answers.write_parquet(folder / "answers.parquet")


def log(seeds, comparison="accuracy", dataset="toy"):
    """`seeds` gives the number of seeds by model. Returns the receipt."""
    top = Path("results", dataset)
    runs = [(model, f"seed{seed}") for model, number in seeds.items() for seed in range(number)]
    reports = [top / f"tables/{comparison}.md", top / f"figures/{comparison}/curves.svg"]
    for path in reports:
        write_text(path, f"A report on {seeds}")
    receipt = top / f"mlflow/{comparison}.json"
    log_comparison(
        dataset,
        "toy data",
        "motifs",
        comparison,
        models=[model for model, _ in runs],
        folders=[top.joinpath("models", *run) for run in runs],
        metrics=[top.joinpath("evaluations", *run, "metrics.json") for run in runs],
        reports=reports,
        receipt=receipt,
    )
    return read_json(receipt)


def client():
    return MlflowClient(tracking_uri())


def logged(dataset="toy"):
    """The runs that are not deleted, by name."""
    runs = client().search_runs([client().get_experiment_by_name(dataset).experiment_id])
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs), "two runs have one name"
    return by_name


def log_as_released(model, dataset="toy"):
    """Seed 0 as the first release logged it: with no parent, artifact or newer setting."""
    record = Path(f"results/{dataset}/models/{model}/seed0/training.json")
    training, store = read_json(record), client()
    if not store.get_experiment_by_name(dataset):
        store.create_experiment(dataset, f"file:///moved/away/results/mlflow.artifacts/{dataset}")
    tags = {"dmgnn.training_sha256": sha256(record), "mlflow.source.name": "dmgnn"}
    experiment = store.get_experiment_by_name(dataset).experiment_id
    run_id = store.create_run(experiment, tags=tags, run_name=f"{model} seed0").info.run_id
    for name, value in {"model": model, "threads": 2, "hidden": 8}.items():
        store.log_param(run_id, name, value)
    for step, epoch in enumerate(training["history"], 1):
        store.log_metric(run_id, "loss", epoch["loss"], step=step)
    store.set_terminated(run_id)
    return run_id
