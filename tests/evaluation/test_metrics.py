from collections import Counter
from statistics import mean

import numpy as np
import polars as pl
import pytest

from dmgnn.errors import DmgnnError
from dmgnn.evaluation.calibration import calibration_error
from dmgnn.evaluation.intervals import paired_interval
from dmgnn.evaluation.metrics import MEANS, METRICS, evaluate
from tests.evaluation.cases import frames, random_case


def by_the_definitions(questions, predictions, choices):
    """One question at a time, with no code of the evaluator."""
    right = {key: predictions[key] == asked["answer"] for key, asked in questions.items()}
    values, groups = {name: [] for name in MEANS}, {}
    for key, asked in questions.items():
        if not asked["isBalanced"]:
            continue
        values["accuracy"].append(right[key])
        values["open" if asked["types"]["structural"] == "query" else "binary"].append(right[key])
        for name, kind in (("validity", "valid"), ("plausibility", "plausible")):
            if key in choices:
                common = "Common" in asked["types"]["detailed"]
                allowed = ["color", "material", "shape"] if common else choices[key][kind]
                values[name].append(predictions[key] in allowed)
        others = [right[other] for other in asked["entailed"] if other != key]
        if right[key] and others:
            values["consistency"].append(mean(others))
        if asked["groups"]["global"] is not None:
            groups.setdefault(asked["groups"]["global"], []).append(key)
    distances = []
    for keys in groups.values():
        gold = Counter(questions[key]["answer"] for key in keys)
        given = Counter(predictions[key] for key in keys)
        distances += [sum((given[a] - n) ** 2 / n for a, n in gold.items())] * len(keys)
    expected = {name: (100 * mean(each), len(each)) for name, each in values.items()}
    return expected | {"distribution": (mean(distances) / 100, len(distances))}


@pytest.mark.parametrize("seed", range(4))
def test_metrics_and_counts_follow_the_definitions(seed):
    questions, predictions, choices = random_case(seed)
    case = questions, predictions, dict(list(choices.items())[30 * seed :])
    metrics, answers = evaluate(*frames(*case))
    for name, (value, count) in by_the_definitions(*case).items():
        assert (metrics[name], metrics["counts"][name]) == (pytest.approx(value), count), name
    assert [answers[name].mean() for name in MEANS] == [metrics[name] for name in MEANS]
    words = [str(len(q["question"].split())) for q in questions.values() if q["isBalanced"]]
    assert {n: part["questions"] for n, part in metrics["by"]["words"].items()} == Counter(words)


def test_what_lacks_its_inputs_is_not_available():
    bare = {"1": {"imageId": "1", "question": "What?", "answer": "yes"}}
    metrics = evaluate(*frames(bare, {"1": "no"}, {})).metrics
    assert [metrics[name] for name in METRICS] == [0, *[None] * 6]
    assert list(metrics["not_available"]) == list(METRICS[1:])


@pytest.mark.parametrize(("trimmed", "reason"), [(0, "`all` file"), (1, "no predictions")])
def test_consistency_is_not_computed_from_the_balanced_questions_alone(trimmed, reason):
    case = list(random_case(0))
    whole = evaluate(*frames(*case)).metrics
    case[trimmed] = {key: v for key, v in case[trimmed].items() if case[0][key]["isBalanced"]}
    metrics = evaluate(*frames(*case)).metrics
    assert (metrics["consistency"], metrics["accuracy"]) == (None, whole["accuracy"])
    assert reason in metrics["not_available"]["consistency"]


@pytest.mark.parametrize("missing", ["a", "b"])
def test_a_missing_prediction_is_an_error(missing):
    asked = {"imageId": "1", "question": "What?", "answer": "yes", "isBalanced": False}
    questions = {"a": asked | {"isBalanced": True, "entailed": ["b"]}, "b": asked, "c": asked}
    with pytest.raises(DmgnnError, match=f"no prediction, such as '{missing}'"):
        evaluate(*frames(questions, dict.fromkeys(questions.keys() - {missing}, "yes"), {}))


def test_calibration_error_bins_by_count():
    # Fifteen pairs, each with one right answer: a bin's gap is |50 - its mean confidence|.
    confidence = np.linspace(0.1, 1, 30) ** 3
    answers = pl.DataFrame({"confidence": confidence, "accuracy": [0.0, 100.0] * 15})
    expected = np.abs(50 - 100 * confidence.reshape(15, 2).mean(axis=1)).mean()
    assert calibration_error(answers.sample(30, shuffle=True, seed=0)) == pytest.approx(expected)


def test_equal_confidences_are_not_binned_by_their_order():
    answers = pl.DataFrame({"confidence": [0.5] * 30, "accuracy": [0.0] * 15 + [100.0] * 15})
    assert calibration_error(answers) == pytest.approx(0)


def test_the_interval_agrees_with_the_standard_error_of_clusters():
    generator = np.random.default_rng(1)
    images = generator.integers(400, size=4000)
    gaps = 2 + 3 * generator.normal(size=400)[images] + generator.normal(size=4000)
    error = np.linalg.norm(np.bincount(images, gaps - gaps.mean())) / len(gaps)
    assert error > 2 * gaps.std() / len(gaps) ** 0.5  # so that drawing questions would not pass
    interval = paired_interval(gaps, images.astype(str))
    expected = [gaps.mean() - 1.96 * error, gaps.mean() + 1.96 * error]
    assert interval == pytest.approx(expected, abs=0.2 * error)
    assert paired_interval(gaps[::-1], images[::-1].astype(str)) == pytest.approx(interval)


def test_one_image_says_nothing_of_other_images():
    assert paired_interval(np.array([-100, -100]), np.array(["a", "a"])) == (-100, 100)
