"""`dmgnn.load(...).ask` and `dmgnn ask`."""

import json
import subprocess
import sys

import pytest

import dmgnn
from dmgnn.asking import asker as asker_module
from dmgnn.asking.answer import NO_GRAPH_READ
from dmgnn.cli.main import main
from dmgnn.errors import DmgnnError
from tests.examples import SCENES, random_questions
from tests.scenes import AWKWARD, REPOSITORY
from tests.untrained import GRAPH, predicted, untrained_model

QUESTION = "What is near the dog?"
BLIND = ["question-only", "commonest"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return untrained_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def ask(model, tmp_path, monkeypatch, capsys):
    """Runs the command beside `one.json` and `two.json`; gives its status and both streams."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.json").write_text(json.dumps({"007": GRAPH}))
    (tmp_path / "two.json").write_text(json.dumps({"7": SCENES[0], "007": GRAPH}))

    def run(*options, question=QUESTION):
        return main(["ask", f"--model={model}", *options, question]), *capsys.readouterr()

    return run


def test_importing_dmgnn_loads_nothing_else():
    program = "import sys; old = {*sys.modules}; import dmgnn; print(*{*sys.modules} - old)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=REPOSITORY)
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"dmgnn"}


@pytest.mark.parametrize("architecture", ["dmgnn-plus", "dmgnn", "gat", *BLIND])
def test_its_answers_are_predicts(tmp_path, architecture):
    folder = untrained_model(tmp_path / "model", architecture)
    questions = random_questions(SCENES)[:12]
    rows = [{"scene_graph": SCENES[n], "question": text} for n, text in questions]
    asker, (texts, confidence) = dmgnn.load(folder), predicted(folder, tmp_path, rows)
    answers = [asker.ask(*row.values()) for row in rows]
    assert [answer.text for answer in answers] == texts
    assert [answer.confidence for answer in answers] == pytest.approx(confidence, abs=1e-5)
    answer = asker.ask(GRAPH, QUESTION)
    assert (NO_GRAPH_READ in str(answer)) == (not answer.objects) == (architecture in BLIND)


def test_each_answer_is_listed_once_however_many_candidates_give_it(model):
    answers = dmgnn.load(model).ask(AWKWARD["hub"], "is the man a man", top=999).answers
    texts, shares = zip(*answers, strict=True)
    assert len(set(texts)) == len(texts)
    assert list(shares) == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=1e-5)


def test_a_large_graph_gets_the_same_answer_from_the_other_kernel(model, monkeypatch):
    asker, used, find = dmgnn.load(model), set(), asker_module.fused_operation
    monkeypatch.setattr(asker_module, "fused_operation", lambda *a: used.add(a[0]) or find(*a))
    plain = asker.ask(AWKWARD["hub"], QUESTION)
    assert used == {"scatter"}
    monkeypatch.setattr(asker_module, "_FEW_MESSAGES", 1000)
    assert dict(asker.ask(AWKWARD["hub"], QUESTION).answers) == pytest.approx(dict(plain.answers))
    assert used == {"scatter", "auto"}


def test_triples_and_files_are_graphs_too(model, tmp_path):
    table = tmp_path / "graphs.csv"
    table.write_text("image_id,subject,predicate,object\n1,man,near,dog\n2,dog,on,table\n")
    asker = dmgnn.load(str(model))
    answer = asker.ask([("dog", "on", "table")], "Is the qqq on the table?")
    assert [part.label for part in answer.relations] == ["dog → on → table"]
    assert answer.unknown_words == ["qqq"]
    from_file = asker.ask(table, "Is the qqq on the table?", image_id=2)
    assert from_file.as_dict() == answer.as_dict()
    with pytest.raises(DmgnnError, match="image_id picks from a file"):
        asker.ask(GRAPH, QUESTION, image_id=2)


def test_the_command_prints_what_python_gives(model, ask):
    answer = dmgnn.load(model).ask(GRAPH, QUESTION)
    assert ask("--scene-graphs=one.json") == (0, f"{answer}\n", "")
    for line in ("Answers", "Attended objects", "%  dog\n", "%  dog: red", "%  man → near → dog"):
        assert line in str(answer)
    _, out, _ = ask("--scene-graphs=two.json", "--image-id=007", "--json")
    assert json.loads(out) == answer.as_dict()


def test_a_label_cannot_drive_the_terminal(model):
    printed = str(dmgnn.load(model).ask([("dog\x1b[2J", "on", "table")], QUESTION))
    assert "\x1b" not in printed
    assert r"dog\x1b[2j" in printed


def test_a_multiple_choice_model_ranks_the_choices(ask, tmp_path):
    options = [f"--model={untrained_model(tmp_path / 'm', answers=[])}", "--scene-graphs=one.json"]
    _, out, _ = ask(*options, "--choice=A man.", "--choice=red", "--choice=red", "--json")
    assert sorted(row["answer"] for row in json.loads(out)["answers"]) == ["A man.", "red"]
    assert "picks among choices" in ask(*options)[2]


@pytest.mark.parametrize(
    ("options", "question", "cause"),
    [
        ("--scene-graphs=two.json", QUESTION, "two.json holds several graphs"),
        ("--scene-graphs=two.json --image-id=07", QUESTION, "no graph of image '07'"),
        ("--scene-graphs=cut.json --image-id=7", QUESTION, "cut.json is not whole"),
        ("--scene-graphs=none.json", QUESTION, "none.json"),
        ("--scene-graphs=one.json", " ?", "the question: it has 0 words"),
        ("--scene-graphs=one.json", "is " * 501, "501 words"),
        ("--scene-graphs=one.json --choice=red", QUESTION, "takes no choices"),
        ("--scene-graphs=one.json --model=.", QUESTION, "model folder"),
        ("--image-id=7", QUESTION, "give --scene-graphs or --image"),
        ("--image=one.json", QUESTION, "--image and --generator go together"),
        ("--image=none.jpg --generator=.", QUESTION, "there is no picture none.jpg"),
        ("--image=one.json --generator=.", QUESTION, "one.json is not a picture"),
    ],
)
def test_bad_input_gets_one_line(ask, tmp_path, options, question, cause):
    (tmp_path / "cut.json").write_text((tmp_path / "two.json").read_text()[:-30])
    status, out, error = ask(*options.split(), question=question)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert cause in error
