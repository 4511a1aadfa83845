import json

import polars as pl

from dmgnn.datasets.demo import write_demo
from tests.archives import small_genome, write_genome
from tests.scenes import REPOSITORY, real_data
from tests.server import serving
from tests.workflow.running import planned, snakemake

GQA, VG, V7W = (REPOSITORY / "config" / f"{name}.yaml" for name in ("gqa", "vg", "v7w"))


def test_the_official_datasets_in_one_run_share_their_downloads(tmp_path):
    jobs = planned(tmp_path, "--config", "run=[gqa,vg,v7w]", files=[GQA, VG, V7W])
    assert (jobs["download_archive"], jobs["download_text"]) == (9, 2)
    assert (jobs["assign_roles"], jobs["train_model"]) == (3, 11)


def test_testdev_without_graphs_stops_before_any_download(tmp_path):
    arguments = ["--dry-run", "--config", "datasets={gqa: {report: testdev}}"]
    printed = snakemake(tmp_path, *arguments, files=[GQA], check=False)
    assert "GQA withholds the scene graphs of testdev" in printed
    assert "Traceback" not in printed


def test_graphs_from_a_mirror_that_lacks_the_attributes(tmp_path):
    paths = write_genome(tmp_path, small_genome())
    served = {path.name: path.read_bytes() for path in paths.values()}
    del served["attributes.json.zip"]
    table = "results/v7w/data/scenes.parquet"
    with serving(served) as server:
        dataset = {"source": str(tmp_path), "graph_source": server.url}
        options = {"files": [V7W], "config": {"datasets": {"v7w": dataset}}}
        printed = snakemake(tmp_path / "work", table, **options)
    assert "there is no attributes.json.zip" in printed
    scenes = pl.read_parquet(tmp_path / "work" / table)
    assert scenes["relations"].to_list() == [[{"subject": 0, "predicate": "on", "object": 1}]] * 59


def test_both_real_slices_in_one_run(tmp_path):
    (tmp_path / "shared").symlink_to(real_data("vg").parent.parent)
    files = [REPOSITORY / "tests" / "slices" / f"{name}.yaml" for name in ("vg", "v7w")]
    reports = [f"results/{name}/data/images.json" for name in ("vg-slice", "v7w-slice")]
    changes = ["run=[vg-slice,v7w-slice]", "datasets={v7w-slice: {scene_graphs: ground-truth}}"]
    snakemake(tmp_path / "work", *reports, "--config", *changes, files=files)
    vg, v7w = (json.loads((tmp_path / "work" / path).read_text()) for path in reports)
    assert (sum(vg["images"].values()), sum(vg["questions"].values())) == (718, 2649)
    assert sum(vg["left out"].values()) == 19960 - 2649
    assert v7w["images"]["train"] + v7w["images"]["holdout"] == 431
    assert v7w["questions"]["val"] + v7w["left out"]["val questions without a graph"] == 2008


def test_graphs_without_questions_give_a_working_model(tmp_path):
    source = tmp_path / "graphs"
    write_demo(300, 0, source / "sceneGraphs.zip", tmp_path / "unused.zip")
    dataset = {
        "format": "gqa",
        "source": str(source),
        "questions": "generated",
        "vectors": {"name": "fitted", "fit": {"width": 16, "epochs": 5}},
        "models": ["dmgnn-plus"],
        "model_settings": {"dmgnn-plus": {"epochs": 2, "batch_questions": 64, "layers": 2}},
    }
    printed = snakemake(
        tmp_path / "work", "tables", config={"run": ["d"], "datasets": {"d": dataset}}
    )
    (row,) = pl.read_csv(tmp_path / "work/results/d/tables/accuracy.csv").to_dicts()
    assert (row["questions"], row["images_seen_in_training"]) == (300, 0)
    assert row["accuracy"] > 65
    assert "generated questions" in printed
