import re

import polars as pl

from tests.scenes import REPOSITORY
from tests.workflow.running import planned, snakemake


def test_the_documented_module_runs_inside_another_workflow(tmp_path):
    manual = (REPOSITORY / "docs/workflow.md").read_text()
    (tmp_path / "workflow").mkdir()
    (tmp_path / "workflow/Snakefile").write_text(
        re.search("(# Snakefile\n.*?)```", manual, re.S)[1]
    )
    (tmp_path / "workflow/profiles").symlink_to(REPOSITORY / "workflow/profiles")
    config = {"datasets": {"demo": {"demo": {"images": 100}, "models": ["commonest"]}}}
    printed = snakemake(tmp_path, root=tmp_path, config=config)
    assert "vqa_train_model" in printed
    assert pl.read_csv(tmp_path / "best.csv")["model"].to_list() == ["commonest"]
    assert planned(tmp_path, root=tmp_path, config=config) == {}
    assert "vqa_log_run" in planned(tmp_path, "vqa_all", root=tmp_path, config=config)
