import json

import polars as pl
from mlflow import MlflowClient

from tests.archives import TINY, glove_text, small_dataset, write_archives, write_zip
from tests.scenes import REPOSITORY, WORDS, real_data
from tests.server import serving
from tests.workflow.running import planned, snakemake

GQA = [REPOSITORY / "config" / "gqa.yaml"]


def test_a_short_run_on_the_real_slice(tmp_path):
    (tmp_path / "shared").symlink_to(real_data("gqa").parent.parent)
    dataset = {"settings": {"epochs": 4, "steps": 2}, "seeds": 1}
    dataset["model_settings"] = {"dmgnn-plus": {"epochs": 1, "generated_questions": 2}}
    short = {"datasets": {"gqa-slice": dataset}, "threads": 1}
    snakemake(tmp_path / "work", files=[REPOSITORY / "tests/slices/gqa.yaml"], config=short)
    results = tmp_path / "work/results/gqa-slice"
    table = pl.read_csv(results / "tables/accuracy.csv")
    assert table["questions"].to_list() == [2331] * 3
    assert table["images_seen_in_training"].to_list() == [0] * 3
    assert table["questions_binary"][0] + table["questions_open"][0] == 1025
    plus, graph, blind = table["accuracy"]
    assert plus > 70
    assert 27 < blind < 36
    assert graph > blind + 4
    graphs = json.loads((results / "data/scenes.json").read_text())["graphs"]
    assert graphs == {"train": 7360, "val": 1477}


def test_full_gqa_plans_the_official_downloads(tmp_path):
    jobs = planned(tmp_path, files=GQA)
    assert (jobs["download_archive"], jobs["train_model"]) == (4, 3)
    assert "fit_glove" not in jobs


def test_from_a_flaky_mirror_to_the_users_own_tracking_store(tmp_path):
    archives = write_archives(tmp_path, small_dataset())
    vectors = {
        "glove.6B.50d.txt": glove_text(WORDS, 50),
        "glove.6B.100d.txt": glove_text(WORDS, 100),
    }
    served = [*archives.values(), write_zip(tmp_path / "glove.6B.zip", vectors)]
    work, store = tmp_path / "work", f"sqlite:///{tmp_path / 'own.db'}"
    with serving({path.name: path.read_bytes() for path in served}) as server:
        server.script = ["page", "cut"]
        dataset = {"source": server.url, "vectors": {"source": server.url, "name": "glove.6B.100d"}}
        dataset |= {"holdout": 0.2, "models": ["dmgnn"], "settings": TINY}
        bench = {"rounds": 1, "eager_only": True}
        options = {"files": GQA, "config": {"datasets": {"gqa": dataset}, "bench": bench}}
        targets = ["all", "results/gqa/bench/kernel.mlflow.json"]
        snakemake(work, *targets, **options, MLFLOW_TRACKING_URI=store)
    assert pl.read_csv(work / "results/gqa/tables/accuracy.csv")["questions"].to_list() == [30]
    assert not (work / "results/mlflow.db").exists()
    client = MlflowClient(store)
    trained, timed = (
        client.search_runs([client.get_experiment_by_name(name).experiment_id])
        for name in ("gqa", "benchmarks")
    )
    names = [run.info.run_name for run in trained]
    assert [name for name in names if " seed" in name] == ["dmgnn seed0"]
    measured = json.loads((work / "results/gqa/bench/kernel.json").read_text())
    assert [run.data.metrics["speedup"] for run in timed] == [measured["speedup"]]

    dataset["vectors"]["name"] = "glove.6B.50d"
    assert planned(work, "graphs", **options) == {"build_embeddings": 1}


def test_a_bad_archive_fails_with_its_cause_and_no_traceback(tmp_path):
    dataset = small_dataset()
    del dataset["questions"]["val"]["q41-0"]["imageId"]
    write_archives(tmp_path, dataset)
    config = {"datasets": {"gqa": {"source": str(tmp_path), "vectors": {"name": "fitted"}}}}
    printed = snakemake(tmp_path / "work", "ingest", files=GQA, config=config, check=False)
    assert "val_balanced_questions.json: question 'q41-0' lacks the field 'imageId'" in printed
    assert "Traceback" not in printed
