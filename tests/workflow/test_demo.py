import json

import polars as pl
import pytest
from mlflow import MlflowClient

from dmgnn.files import sha256
from tests.scenes import REPOSITORY
from tests.workflow.running import snakemake


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "a folder's name"
    # Threads that wait for each other take four times as long beside another test.
    return folder, snakemake(folder, config={"threads": 1})


def test_the_graph_model_answers_what_the_question_alone_cannot(demo):
    folder, printed = demo
    table = pl.read_csv(folder / "results/demo/tables/accuracy.csv")
    assert table["model"].to_list() == ["dmgnn-plus", "dmgnn", "question-only"]
    assert table["questions"].to_list() == [2400] * 3
    assert table["images_seen_in_training"].to_list() == [0] * 3
    plus, graph, blind = table["accuracy"]
    assert plus > 88
    assert graph > blind + 10
    assert 36 < blind < 46
    _, graph, blind = table["open"]
    assert graph > blind + 20
    assert (folder / "results/demo/tables/accuracy.md").read_text() in printed
    assert "synthetic" in printed
    assert "ui --backend-store-uri" in printed


def test_mlflow_has_a_whole_run_for_each_model(demo):
    results = demo[0] / "results"
    client = MlflowClient(f"sqlite:///{results / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    names = sorted(run.info.run_name for run in runs if " seed" in run.info.run_name)
    assert names == ["dmgnn seed0", "dmgnn-plus seed0", "question-only seed0"]
    evaluation = results / "demo/evaluations/dmgnn/seed0"
    run = client.get_run(json.loads((evaluation / "mlflow.json").read_text())["run_id"])
    training = json.loads((results / "demo/models/dmgnn/seed0/training.json").read_text())
    assert run.info.status == "FINISHED"
    assert run.data.params["learning_rate"] == "0.005"
    assert run.data.params["kernel"] == {"cpu": "numba", "cuda": "scatter"}[training["device"]]
    assert run.data.params["sha256_questions"] == sha256(results / "demo/data/questions.parquet")
    scores = json.loads((evaluation / "metrics.json").read_text())
    assert run.data.metrics["accuracy"] == scores["accuracy"]
    assert run.data.metrics["questions_per_second"] == training["questions_per_second"]
    curve = sorted(client.get_metric_history(run.info.run_id, "loss"), key=lambda m: m.step)
    assert [point.value for point in curve] == [epoch["loss"] for epoch in training["history"]]
    if (REPOSITORY / ".git").exists():
        assert len(run.data.tags["mlflow.source.git.commit"].removesuffix("-dirty")) == 40
