"""Training and prediction with the whole model at the paper's sizes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dmgnn.bench.baseline import Form, forms, plain_network
from dmgnn.bench.measure import check_agreement, fastest, peak_megabytes, ratios, seconds, spread
from dmgnn.bench.workload import Options, Workload
from dmgnn.graphs.batches import Examples, QuestionBatch, Selection
from dmgnn.models.paper import DmGnn
from dmgnn.models.words import standardise
from dmgnn.settings import ModelSettings, TrainingSettings
from dmgnn.training.step import Trainer

# Questions a batch. On a CPU, the baseline's tensors leave the cache as batches grow.
_BASELINE_BATCHES = {"cpu": (2, 4, 16), "cuda": (64, 256, 512)}
_UNCAPPED = "dmgnn, with no cap"
_GLOVE_WIDTH = 50
_NO_LIMIT = 2**62

Run = Callable[[Examples], None]


class _Baseline(NamedTuple):
    form: Form
    batch: int

    def __str__(self) -> str:
        return f"{self.form}, {self.batch} questions a batch"


def _runner(
    network: DmGnn, options: Options, training: bool, batch: int, per_image: int | None
) -> Run:
    """Goes through the given examples once, from planning the batches on."""
    trainer = Trainer(network, TrainingSettings(batch_questions=batch, precision=options.precision))

    def run(examples: Examples) -> None:
        network.train(training)
        targets = np.arange(len(examples)) % ModelSettings.answers
        random = np.random.default_rng(0)
        for selection in examples.plan(batch, _NO_LIMIT, per_image, random):
            if training:
                trainer.step(examples, targets, selection)
            else:
                with torch.inference_mode(), options.autocast():
                    network(examples, selection).softmax(1).max(1)

    return run


def _logits_and_gradient(
    network: DmGnn, examples: Examples, selection: Selection, options: Options
) -> list[Tensor]:
    """The gradient is that of the first node update, which every later message feeds."""
    torch.manual_seed(0)  # for dropout: cuDNN has no backward pass in evaluation mode
    with options.autocast():
        logits = network.train()(examples, selection).float()
    updates = [e.update.context.weight for e in (network.object_encoder, network.relation_encoder)]
    return [logits.detach(), *torch.autograd.grad(logits.logsumexp(1).sum(), updates)]


def _one_more_question(network: DmGnn, workload: Workload, device: torch.device) -> list[float]:
    """Milliseconds from a question's text to its answer, on a graph that is already encoded."""
    examples = workload.examples
    with torch.inference_mode():
        memory = network.eval().encode(examples.graphs.batch(examples.images[:1]).to(device))

        def ask() -> None:
            words = workload.vocabulary.encode([workload.question])
            network.answer(memory, QuestionBatch(words, np.zeros(1, np.int64))).argmax().item()

        ask()
        return [1000 * seconds(ask, device) for _ in range(200)]


def bench_model(workload: Workload, options: Options, training: bool) -> dict[str, Any]:
    device, size = options.device, options.round_size
    torch.manual_seed(0)
    vectors = standardise(torch.randn(len(workload.vocabulary.words), _GLOVE_WIDTH))
    network = DmGnn(ModelSettings(), vectors, ModelSettings.answers, options.kernel).to(device)
    rounds, (warm_up,) = workload.rounds(options.rounds, size), workload.rounds(1, size)
    runner = partial(_runner, options=options, training=training)

    batches = _BASELINE_BATCHES[device.type]
    trial = warm_up.take(np.random.default_rng(0).permutation(len(warm_up))[: max(batches)])
    candidates = {
        _Baseline(form, batch): runner(plain_network(network, form), batch=batch, per_image=1)
        for form in forms(options.eager_only)
        for batch in batches
    }
    chosen, tried = fastest({c: partial(run, trial) for c, run in candidates.items()}, device, 2)

    # The same questions in the same order: grouped by image for us, one graph each for them.
    grouped = warm_up.plan(min(batches[1], size), _NO_LIMIT)[0]
    single = Selection(
        grouped.images[grouped.question_image], grouped.questions, np.arange(len(grouped.questions))
    )
    difference = check_agreement(
        _logits_and_gradient(network, warm_up, grouped, options),
        _logits_and_gradient(plain_network(network, chosen.form), warm_up, single, options),
        options.exact,
    )

    per_image = len(workload.examples) / len(np.unique(workload.examples.images))
    graphs_a_batch = max(round(size / per_image), 1)
    whole_round = partial(runner, network, batch=max(map(len, rounds)))
    cap = TrainingSettings.questions_per_image if training else None
    contenders = {
        "dmgnn": whole_round(per_image=cap),
        "dmgnn, a graph per question": runner(network, batch=graphs_a_batch, per_image=1),
        "baseline": candidates[chosen],
    }
    if training:
        contenders[_UNCAPPED] = whole_round(per_image=None)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for examples in rounds:
        for name, run in contenders.items():
            run(trial)  # so that none pays for the memory that the last one gave back
            times[name].append(seconds(partial(run, examples), device))
    ours, unshared, baseline, *_ = times.values()
    comparison = {
        "hidden": ModelSettings.hidden,
        "speedup": ratios(baseline, ours),
        "from_kernel": ratios(baseline, unshared),
        "from_sharing": ratios(unshared, ours),
        "baseline_form": str(chosen),
        "baselines_tried_seconds": tried,
        "largest_difference": difference,
        "questions_per_image": sum(map(len, rounds))
        / sum(len(np.unique(examples.images)) for examples in rounds),
        "contenders": {
            name: {
                "per_second": spread([len(e) / t for e, t in zip(rounds, taken, strict=True)]),
                "peak_mb": peak_megabytes(partial(contenders[name], rounds[0]), device),
            }
            for name, taken in times.items()
        },
    }
    result: dict[str, Any] = {"unit": "questions", "comparisons": [comparison]}
    if training:
        comparison.update(cap=cap, uncapped_speedup=ratios(baseline, times[_UNCAPPED]))
    else:
        result["one_more_question_ms"] = spread(_one_more_question(network, workload, device))
    return result
