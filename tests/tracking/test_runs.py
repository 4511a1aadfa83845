import json
import shutil
from pathlib import Path
from statistics import stdev

import polars as pl
import pytest

from dmgnn.files import read_json, write_json
from dmgnn.tracking.benchmarks import log_benchmark
from tests.tracking.results import RELEASED, client, log, log_as_released, logged, train

pytestmark = pytest.mark.usefixtures("checkout")
PARENT = "mlflow.parentRunId"


def history(run, name="loss"):
    points = client().get_metric_history(run.info.run_id, name)
    return [point.value for point in sorted(points, key=lambda point: point.step)]


def artifacts(run, folder=None):
    return {entry.path for entry in client().list_artifacts(run.info.run_id, folder)}


def children(runs, parent):
    parent_id = runs[parent].info.run_id
    return {name for name, run in runs.items() if run.data.tags.get(PARENT) == parent_id}


def test_a_parent_holds_the_mean_and_spread_of_its_seeds():
    train("full", 0, range(20), losses=[2, 1, 0.5])
    train("full", 1, range(30), losses=[4, 2])
    receipt = log({"full": 2})
    runs = logged()
    assert set(runs) == {"full", "full seed0", "full seed1", "accuracy report"}
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    assert {run.data.params["scene_graphs"] for run in runs.values()} == {"motifs"}
    assert children(runs, "full") == {"full seed0", "full seed1"}
    parent, seed = runs["full"], runs["full seed1"]
    assert receipt["models"] == {"full": parent.info.run_id}
    assert parent.data.metrics["accuracy"] == 62.5
    assert parent.data.metrics["accuracy_std"] == pytest.approx(stdev([50, 75]))
    assert parent.data.metrics["std/open"] == parent.data.metrics["accuracy_std"]
    assert history(parent) == [3, 1.5]
    assert parent.data.params.items() - seed.data.params.items() == {("seeds", "2")}
    assert seed.data.params["sha256_questions"] == RELEASED["data_sha256"]["questions"]
    evaluation = Path("results/toy/evaluations/full/seed1")
    assert read_json(evaluation / "mlflow.json")["run_id"] == seed.info.run_id
    kept = client().download_artifacts(seed.info.run_id, "answers.parquet")
    assert pl.read_parquet(kept).equals(pl.read_parquet(evaluation / "answers.parquet"))
    report = runs["accuracy report"]
    assert artifacts(report, "tables") == {"tables/accuracy.md"}
    assert artifacts(report, "figures/accuracy") == {"figures/accuracy/curves.svg"}


def test_params_differ_only_by_what_was_changed():
    train("released")
    train("newer", graphs="object", messages="bigru", record={"threads": 16})
    log({"released": 1, "newer": 1})
    old, new = (logged()[name].data.params for name in ("released", "newer"))
    assert old.keys() == new.keys()
    changed = {name: (old[name], new[name]) for name in old if old[name] != new[name]}
    assert changed == {"model": ("released", "newer"), "graphs": ("both", "object")}

    tags = client().get_experiment_by_name("toy").tags
    view = json.loads(json.loads(tags["mlflow.sharedViewState.accuracy"])["state"])
    assert [name for name in view["selectedColumns"] if "params." in name] == ["params.`graphs`"]
    shown = client().search_runs([logged()["newer"].info.experiment_id], view["searchFilter"])
    assert {run.info.run_name for run in shown} == {"released", "newer"}


def test_logging_again_changes_nothing_and_comparisons_share_their_models():
    train("full")
    train("plain")
    log({"full": 1})
    before = {name: run.to_dictionary() for name, run in logged().items()}
    log({"full": 1})
    assert {name: run.to_dictionary() for name, run in logged().items()} == before

    log({"full": 1, "plain": 1}, "ablation")
    runs = logged()
    assert runs.keys() - before.keys() == {"plain", "plain seed0", "ablation report"}
    assert history(runs["full seed0"]) == history(runs["full"]) == [2, 1]
    assert history(runs["full"], "accuracy") == [50]
    assert {"accuracy", "ablation"} <= runs["full"].data.tags.keys()
    assert "accuracy" not in runs["plain"].data.tags


def test_a_retrained_model_gets_new_runs_and_the_old_ones_stay():
    ids = []
    for steps in (1, 2, 3):
        train("full", steps=steps)
        ids.append(log({"full": 1})["models"]["full"])
    runs = logged()
    names = ["full (old 1)", "full (old 2)", "full"]
    assert [runs[name].info.run_id for name in names] == ids
    assert [runs[name].data.params["steps"] for name in names] == ["1", "2", "3"]
    assert children(runs, "full (old 2)") == {"full seed0 (old 2)"}
    assert [name for name, run in runs.items() if "accuracy" in run.data.tags] == ["full"]


def test_the_parent_follows_the_seeds_and_keeps_what_the_user_wrote():
    train("full", 0, range(10), losses=[2, 1])
    train("full", 1, range(30), losses=[4, 3])
    first = log({"full": 1})["models"]["full"]
    client().set_tag(first, "mlflow.note.content", "my notes")
    seed_id = logged()["full seed0"].info.run_id

    log({"full": 2})
    runs = logged()
    assert set(runs) == {"full", "full seed0", "full seed1", "accuracy report"}
    assert children(runs, "full") == {"full seed0", "full seed1"}
    assert runs["full seed0"].info.run_id == seed_id
    assert (history(runs["full"], "accuracy"), history(runs["full"])) == ([50], [3, 2])
    assert runs["full"].data.tags["mlflow.note.content"] == "my notes"

    log({"full": 1})
    runs = logged()
    assert (children(runs, "full"), runs["full"].data.metrics["accuracy"]) == ({"full seed0"}, 25)
    assert PARENT not in runs["full seed1 (old 1)"].data.tags
    log({"full": 2})
    assert children(logged(), "full") == {"full seed0", "full seed1"}


def test_a_released_run_is_completed_and_not_repeated(checkout):
    for _ in range(2):
        train("full")
        run_id = log_as_released("full")
    log({"full": 1})
    runs = logged()
    assert set(runs) == {"full", "full seed0", "full seed0 (old 1)", "accuracy report"}
    run = runs["full seed0"]
    assert (run.info.run_id, run.data.params["graphs"], history(run)) == (run_id, "both", [2, 1])
    assert (checkout / f"results/mlflow.artifacts/toy/{run_id}/artifacts/answers.parquet").exists()


def test_a_copied_checkout_leaves_the_original_alone(checkout, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in checkout.rglob("*") if path.is_file()}

    train("full")
    log({"full": 1})
    before = contents()
    monkeypatch.chdir(copy := shutil.copytree(checkout, checkout.with_name("copy")))
    train("plain")
    log({"full": 1, "plain": 1})
    assert contents() == before
    assert all(run.info.artifact_uri.startswith(copy.as_uri()) for run in logged().values())


def test_deleted_runs_and_artifacts_are_filled_again():
    train("full")
    client().delete_run(log({"full": 1})["models"]["full"])
    shutil.rmtree("results/mlflow.artifacts")
    log({"full": 1})
    runs = logged()
    assert children(runs, "full") == {"full seed0"}
    assert "answers.parquet" in artifacts(runs["full seed0"])


def test_a_split_without_answers_logs_its_submission():
    train("full", answer=None)
    log({"full": 1})
    runs = logged()
    assert "accuracy" not in runs["full"].data.metrics
    assert "submission.json" in artifacts(runs["full seed0"])


def test_a_benchmark_is_logged_once_per_measurement():
    result, receipt, ids = Path("kernel.json"), Path("receipt.json"), []
    for speedup in (2.5, 2.5, 3):
        part = {"hidden": 50, "baseline_form": "eager", "seconds": {"PyG, eager": 1.5}}
        measured = {"benchmark": "kernel", "setup": {"threads": 2}, "comparisons": [part]}
        write_json(result, measured | {"speedup": speedup})
        log_benchmark("toy", "motifs", result, receipt)
        ids.append(read_json(receipt)["run_id"])
    assert ids[0] == ids[1] != ids[2]
    metrics = client().get_run(ids[2]).data.metrics
    assert metrics == {"speedup": 3, "hidden50_seconds_PyG__eager": 1.5}


def test_a_formula_stays_text_in_the_preview():
    train("full", text="=1+1")
    log({"full": 1})
    preview = client().download_artifacts(logged()["full seed0"].info.run_id, "answers-preview.csv")
    assert set(pl.read_csv(preview)["question"]) == {"'=1+1"}
