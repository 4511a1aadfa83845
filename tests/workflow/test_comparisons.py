import zipfile

import polars as pl
import pytest

from dmgnn.pipeline.code_hash import modules_used
from tests.workflow.running import planned, snakemake

TINY = {
    "demo": {"images": 100},
    "vectors": {"fit": {"width": 8, "epochs": 1}},
    "settings": {"epochs": 1, "hidden": 8, "steps": 1, "kernel": "scatter"},
    "ablation": ["dmgnn", "base-rel"],
    "model_settings": {"base-rel": {"steps": [1], "learning_rate": ["1e-3"]}},
    "baselines": ["dmgnn", "commonest"],
}
CONFIG = {"datasets": {"demo": TINY}}
BOTH = ("ablation", "baselines")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparisons")
    snakemake(folder, *BOTH, config=CONFIG)
    return folder


def test_each_target_writes_its_table(folder):
    ablation, baselines = (pl.read_csv(folder / f"results/demo/tables/{n}.csv") for n in BOTH)
    swept = "base-rel+learning_rate=0.001+steps=1"
    assert ablation["model", "reported"].rows() == [("dmgnn", 75.2), (swept, 35.2)]
    assert baselines["model", "reported"].rows() == [("dmgnn", None), ("commonest", None)]
    assert ablation["accuracy"][0] == baselines["accuracy"][0]
    for table in (ablation, baselines):
        gap = table["accuracy"][1] - table["accuracy"][0]
        assert table["difference"][1] == pytest.approx(gap, abs=0.02)
        assert table["difference_low"][1] <= table["difference"][1] <= table["difference_high"][1]


def test_the_report_gathers_tables_and_figures(folder):
    snakemake(folder, *BOTH, "--report", "report.zip", config=CONFIG)
    with zipfile.ZipFile(folder / "report.zip") as report:
        gathered = {name.rpartition("/")[2] for name in report.namelist()}
    ends = (".html", ".csv", ".tex", "_learning_curves.png", "_by_type.png")
    assert {"attention.png", *(name + end for name in BOTH for end in ends)} <= gathered


def test_naming_a_question_only_redraws_the_attention(folder):
    config = {"datasets": {"demo": TINY | {"figure_question": "1"}}}
    assert planned(folder, *BOTH, config=config) == {"draw_attention": 1, "log_run": 1}


def test_training_uses_no_code_of_evaluation_or_drawing():
    layers = {module.split(".")[1] for module in modules_used("dmgnn.training.train")}
    assert not layers & {"evaluation", "tables", "figures", "tracking", "pipeline"}
