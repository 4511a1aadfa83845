"""The benchmarks' reports and their checks. No test here asserts a speed."""

import json
import subprocess
import sys

import pytest
import torch

from dmgnn.bench.measure import peak_megabytes
from dmgnn.bench.report import as_text
from dmgnn.cli.main import main
from dmgnn.kernels.cpu import operation
from tests.archives import small_dataset
from tests.scenes import REPOSITORY, real_data


@pytest.fixture
def bench(tmp_path):
    for name in ("scenes", "questions"):
        (tmp_path / name).write_text(json.dumps(small_dataset()[name]["val"]))
    files = [f"--scene-graphs={tmp_path / 'scenes'}", f"--questions={tmp_path / 'questions'}"]
    options = ["--json", "--rounds=1", "--batch-questions=12", "--eager-only", "--device=cpu"]
    return lambda kind: main(["bench", kind, *files, *options])


@pytest.mark.parametrize("kind", ["kernel", "train", "predict"])
def test_the_speedup_follows_from_the_timings(bench, capsys, kind):
    assert bench(kind) == 0
    result = json.loads(capsys.readouterr().out)
    speedups = []
    for part in result["comparisons"]:
        rates = {name: each["per_second"]["median"] for name, each in part["contenders"].items()}
        speedups.append(rates["dmgnn"] / rates["baseline"])
        tried = part["baselines_tried_seconds"]
        assert part["baseline_form"] == min(tried, key=tried.get)
        assert any("PyG" in form for form in tried)
        assert part["largest_difference"] < 1e-4
    assert result["speedup"] == pytest.approx(min(speedups))
    assert f"{result['speedup']:.1f} (" in as_text(result)


@pytest.mark.parametrize("kind", ["kernel", "train"])
def test_a_wrong_kernel_gets_no_figure(bench, capsys, monkeypatch, kind):
    right = operation.message_sums
    monkeypatch.setattr(operation, "message_sums", lambda *operands: 1.01 * right(*operands))
    assert bench(kind) == 1
    printed = capsys.readouterr()
    assert "disagree" in printed.err
    assert not printed.out


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_sees_what_was_freed_again():
    peak = peak_megabytes(lambda: torch.ones(50_000_000).sum(), torch.device("cpu"))
    assert peak == pytest.approx(200, rel=0.1)


def test_the_gpu_command_needs_only_its_few_libraries():
    real_data("gqa")
    absent = "numba polars ijson tqdm mlflow snakemake yaml filelock tabulate torch_geometric"
    options = "--device=cpu --kernels=scatter --batch-questions=4 --rounds=1 --eager-only"
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent.split()}));"
        f"sys.argv[1:] = {[*options.split(), '--precisions=float32']};"
        "runpy.run_module('tests.gpu', run_name='__main__')"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=REPOSITORY, text=True)
    assert printed.count("results differ by") == 4
