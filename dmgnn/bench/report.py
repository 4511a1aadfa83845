"""Runs a benchmark by name, and words its result."""

from __future__ import annotations

from typing import Any

from dmgnn.bench.kernel import bench_kernel
from dmgnn.bench.measure import machine
from dmgnn.bench.model import bench_model
from dmgnn.bench.workload import Options, Workload


def run_benchmark(kind: str, workload: Workload, options: Options) -> dict[str, Any]:
    """`speedup` is the median over rounds; of several hidden sizes, the lowest."""
    if kind == "kernel":
        result = bench_kernel(workload, options)
    else:
        result = bench_model(workload, options, training=kind == "train")
    setup = {
        **machine(options.device),
        **{name: getattr(options, name) for name in ("kernel", "precision", "rounds")},
        "batch_questions": options.round_size,
    }
    speedup = min(comparison["speedup"]["median"] for comparison in result["comparisons"])
    return {"benchmark": kind, "speedup": speedup, "setup": setup, **result}


def _range(values: dict[str, float], style: str) -> str:
    return f"{values['median']:{style}} ({values['min']:{style}} to {values['max']:{style}})"


def as_text(result: dict[str, Any]) -> str:
    setup = ", ".join(f"{name} {value}" for name, value in result["setup"].items())
    lines = [f"{result['benchmark']}: {setup}", "Medians over rounds, with their range."]
    for part in result["comparisons"]:
        lines += [
            "",
            f"hidden {part['hidden']}: {_range(part['speedup'], '.1f')} times the baseline "
            f"({part['baseline_form']}); results differ by {part['largest_difference']:.0e}",
        ]
        for name, figures in part["contenders"].items():
            rate = f"{_range(figures['per_second'], ',.0f')} {result['unit']}/s"
            memory = "" if figures["peak_mb"] is None else f"peak {figures['peak_mb']:,.0f} MB"
            lines.append(f"  {name:<28}{rate:<48}{memory}")
        if "share_of_peak" in part:
            peak = f"{part['matrix_product_peak_gflops']:,.0f} GFLOP/s"
            lines.append(f"  {part['share_of_peak']:.0%} of the matrix-product peak of {peak}")
        else:
            lines.append(
                f"  {part['from_kernel']['median']:.1f} times from the kernel, and "
                f"{part['from_sharing']['median']:.1f} from sharing graphs, at "
                f"{part['questions_per_image']:.1f} questions an image"
            )
        if "cap" in part:
            lines.append(
                f"  at most {part['cap']} questions share a graph, as in training by default; "
                f"with no cap, {_range(part['uncapped_speedup'], '.1f')} times the baseline"
            )
    if "one_more_question_ms" in result:
        lines.append(f"  one more question: {_range(result['one_more_question_ms'], '.2f')} ms")
    return "\n".join(lines)
