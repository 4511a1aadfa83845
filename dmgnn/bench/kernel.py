"""One step of message passing over both graphs, forward and backward, projections included."""

from __future__ import annotations

from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dmgnn.bench.baseline import PlainMessages, forms
from dmgnn.bench.measure import (
    Work,
    check_agreement,
    fastest,
    peak_megabytes,
    ratios,
    seconds,
    spread,
)
from dmgnn.bench.workload import Options, Workload
from dmgnn.graphs.store import GraphBatch
from dmgnn.kernels import scatter
from dmgnn.kernels.message_passing import BiGruMessages, FusedOperation

HIDDEN_SIZES = (50, 128)
_SQUARE = {"cpu": 1536, "cuda": 8192}  # the side of the product that gives the machine's peak


class _Step:
    """Random states, edges and upstream gradients for both graphs of a batch."""

    def __init__(self, batch: GraphBatch, hidden: int, options: Options) -> None:
        names, predicates, *_ = batch.label_counts
        random = partial(torch.randn, device=options.device)
        self.options = options
        self.graphs = [
            (
                neighbours,
                random(nodes, hidden, requires_grad=True),
                random(edges, hidden, requires_grad=True),
                random(nodes, 4 * hidden),
            )
            for neighbours, nodes, edges in (
                (batch.object_graph, len(batch.names), predicates),
                (batch.relation_graph, len(batch.predicates), names),
            )
        ]
        self.messages = sum(sum(graph[0].messages) for graph in self.graphs)
        # Products of H by 3H. The backward pass doubles each; the fused ones are also recomputed.
        self.flops = (6 * hidden**2) * sum(
            3 * (8 * len(states) + 4 * len(edges)) + 4 * (graph.count.numel() + sum(graph.messages))
            for graph, states, edges, _ in self.graphs
        )

    def run(self, messages: Any) -> list[Tensor]:
        results = []
        for neighbours, states, edges, upstream in self.graphs:
            with self.options.autocast():
                sums = messages(states, messages.prepare(edges), neighbours)
            grads = torch.autograd.grad(sums, [states, edges, *messages.parameters()], upstream)
            results += [sums.detach(), *grads[:2]]
        return results


def _kernels(options: Options) -> dict[str, str | FusedOperation]:
    kernels: dict[str, str | FusedOperation] = {
        "dmgnn": options.kernel,
        "scatter": partial(scatter.message_sums, use_torch_scatter=False),
    }
    if scatter.has_torch_scatter(options.device.type):
        kernels["scatter with torch-scatter"] = partial(
            scatter.message_sums, use_torch_scatter=True
        )
    return kernels


def _product(options: Options) -> tuple[Work, int]:
    side = _SQUARE[options.device.type]
    square = torch.randn(side, side, dtype=getattr(torch, options.precision), device=options.device)
    return lambda: square @ square, 2 * side**3


def _compare(batches: list[GraphBatch], hidden: int, options: Options) -> dict[str, Any]:
    device, steps = options.device, [_Step(batch, hidden, options) for batch in batches]
    first = steps[0]
    contenders: dict[str, nn.Module] = {}
    for name, kernel in _kernels(options).items():
        torch.manual_seed(0)
        contenders[name] = ours = BiGruMessages(hidden, kernel).to(device)
    plain = {form: PlainMessages(ours, form) for form in forms(options.eager_only)}
    form, tried = fastest({f: partial(first.run, m) for f, m in plain.items()}, device, 3)
    expected = first.run(plain[form])
    difference = max(
        check_agreement(first.run(module), expected, options.exact)
        for module in contenders.values()
    )
    contenders["baseline"] = plain[form]

    product, product_flops = _product(options)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    peaks = []
    for step in steps:
        for name, module in contenders.items():
            step.run(module)  # so that none pays for the memory that the last one gave back
            times[name].append(seconds(partial(step.run, module), device))
        peaks.append(product_flops / min(seconds(product, device) for _ in range(2)))
    rates = [step.flops / taken for step, taken in zip(steps, times["dmgnn"], strict=True)]
    return {
        "hidden": hidden,
        "speedup": ratios(times["baseline"], times["dmgnn"]),
        "baseline_form": str(form),
        "baselines_tried_seconds": tried,
        "largest_difference": difference,
        "messages": median(step.messages for step in steps),
        "matrix_product_peak_gflops": median(peaks) / 1e9,
        "share_of_peak": ratios(rates, peaks)["median"],
        "contenders": {
            name: {
                "per_second": spread([s.messages / t for s, t in zip(steps, taken, strict=True)]),
                "peak_mb": peak_megabytes(partial(first.run, contenders[name]), device),
            }
            for name, taken in times.items()
        },
    }


def bench_kernel(workload: Workload, options: Options) -> dict[str, Any]:
    batches = [
        examples.graphs.batch(np.unique(examples.images)).to(options.device)
        for examples in workload.rounds(options.rounds, options.round_size)
    ]
    comparisons = [_compare(batches, hidden, options) for hidden in HIDDEN_SIZES]
    return {"unit": "messages", "comparisons": comparisons}
