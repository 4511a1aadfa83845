import json
import re
import subprocess
import sys

import pytest

from dmgnn.cli.main import main
from dmgnn.evaluation.metrics import METRICS
from tests.evaluation.cases import random_case
from tests.scenes import real_data

NAMES = ("questions", "predictions", "choices")


def saved(folder, questions, predictions, choices, encoding="utf-8"):
    """The command's arguments. `predictions` are pairs."""
    listed = [{"questionId": key, "prediction": text} for key, text in predictions]
    for name, content in zip(NAMES, (questions, listed, choices), strict=True):
        (folder / f"{name}.json").write_text(json.dumps(content), encoding)
    return ["evaluate", *(f"--{name}={folder / name}.json" for name in NAMES)]


def test_it_prints_what_gqas_own_script_does(capsys):
    arguments = ["evaluate", *(f"--{n}={real_data(f'gqa-eval/{n}.json')}" for n in NAMES)]
    expected = real_data("gqa-eval/expected.txt").read_text()
    assert main(arguments) == 0
    without_counts = re.sub(r"(?m)^([A-Z].*) \(\d+ questions\)$", r"\1", capsys.readouterr().out)
    assert without_counts.strip() == expected.strip()
    assert main([*arguments, "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)
    for name in METRICS:
        assert f"{name.title()}: {metrics[name]:.2f}" in expected


def test_without_choices_and_without_torch(tmp_path):
    questions, predictions, choices = random_case(0)
    arguments = saved(tmp_path, questions, predictions.items(), choices)[:-1]
    script = "import sys, dmgnn.cli.main as m; m.main(); sys.exit('torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert "Validity: not available (" in printed
    assert "steps number: not available" in printed


def test_a_byte_order_mark_and_unquoted_numbers_change_nothing(tmp_path, capsys):
    questions = {key: {"imageId": 1, "question": "How many?", "answer": "2"} for key in "123"}
    choices = {"1": {"valid": [2], "plausible": [3]}}
    predictions = [(1, 2), ("2", "2"), (3, "2 "), (4, "of no question")]
    assert main([*saved(tmp_path, questions, predictions, choices, "utf-8-sig"), "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)
    assert (metrics["accuracy"], metrics["validity"]) == (pytest.approx(200 / 3), 100)
    assert metrics["counts"]["validity"] == 1


ASKED = {"imageId": "1", "question": "What?", "answer": "yes"}
LISTS = {"valid": [], "plausible": []}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictions": [("2", "no")]}, "predictions.json: 1 questions have no prediction.*'1'"),
        ({"predictions": [("1", "no"), (1, "yes")]}, "predictions.json: question '1' occurs more"),
        ({"predictions": [("1", None)]}, "predictions.json: question '1': expected text"),
        ({"predictions": []}, "predictions.json has no records"),
        ({"questions": {"1": ASKED, "1 ": ASKED}}, "questions.json: question '1' occurs more"),
        ({"questions": {"1": ASKED | {"answer": None}}}, "questions.json: no balanced question"),
        ({"choices": {"1": {"valid": []}}}, "choices.json: question '1' lacks the field"),
        ({"choices": {"1": LISTS, " 1": LISTS}}, "choices.json: question '1' occurs more"),
        ({"choices": {"2": LISTS}}, "choices.json has none of the questions"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, capsys, change, message):
    case = {"questions": {"1": ASKED}, "predictions": [("1", "yes")], "choices": {"1": LISTS}}
    assert main(saved(tmp_path, **case | change)) == 1
    assert re.fullmatch(f"dmgnn: error: .*{message}.*\n", capsys.readouterr().err)
