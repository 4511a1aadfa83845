import re

import polars as pl
import pytest

from dmgnn.datasets.gqa import question_rows
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.metrics import flat_breakdowns, score
from dmgnn.evaluation.tables import write_accuracy_table
from dmgnn.files import write_json
from tests.scenes import real_data


def test_accuracies_are_those_of_gqas_own_script():
    questions = pl.DataFrame(question_rows(keyed_records(real_data("gqa-eval/questions.json")), ""))
    predictions = pl.read_json(real_data("gqa-eval/predictions.json"))
    scores = score(questions, predictions.rename({"questionId": "question_id"}))
    printed = real_data("gqa-eval/expected.txt").read_text()
    assert f"Accuracy: {scores['accuracy']:.2f}%" in printed
    for form in ("binary", "open"):
        assert f"{form.title()}: {scores['by']['form'][form]['accuracy']:.2f}%" in printed
    for kind in ("structural", "semantic"):
        lines = re.search(rf"{kind} type:\n(.*?)\n\n", printed, re.DOTALL)[1].splitlines()
        assert lines == [
            f"  {name}: {part['accuracy']:.2f}% ({part['questions']} questions)"
            for name, part in scores["by"][kind].items()
        ]


def scored(*answers):
    types = [{"structural": "query"}, {"structural": "a|<b>"}, {}, {}]
    records = {
        str(n): {"imageId": "1", "question": "What?", "answer": "yes", "types": kinds}
        for n, kinds in enumerate(types)
    }
    ids = list(records)[: len(answers)]
    predictions = pl.DataFrame({"question_id": ids, "prediction": answers})
    questions = pl.DataFrame(question_rows(records.items(), ""))
    return score(questions, predictions)


def test_questions_without_a_type_count_only_overall():
    scores = scored("yes", "no", "yes", "yes")
    assert (scores["accuracy"], scores["questions"]) == (75, 4)
    assert flat_breakdowns(scores)["open"] == {"accuracy": 100, "questions": 1}
    assert flat_breakdowns(scores)["binary"] == {"accuracy": 0, "questions": 1}
    assert scores["by"]["semantic"] == {}


def test_a_missing_prediction_is_an_error():
    with pytest.raises(DmgnnError, match="no prediction, such as '3'"):
        scored("yes", "yes", "yes")


def test_the_table_averages_seeds(tmp_path):
    runs = [("a", "yes no no no"), ("a", "yes yes yes no"), ("b", "no no no no")]
    paths = [tmp_path / f"{n}.json" for n in range(len(runs))]
    for path, (_, answers) in zip(paths, runs, strict=True):
        context = {"questions_without_graph": 5, "images_seen_in_training": 0}
        write_json(path, context | scored(*answers.split()))
    csv, markdown = tmp_path / "table.csv", tmp_path / "table.md"
    write_accuracy_table(paths, [model for model, _ in runs], "title", csv, markdown)
    table = pl.read_csv(csv)
    assert table.columns[:6] == ["model", "seeds", "accuracy", "accuracy_std", "binary", "open"]
    assert table[:, :6].rows() == [("a", 2, 50, 35.36, 50, 100), ("b", 1, 0, None, 0, 0)]
    assert "lack of a graph: 5" in markdown.read_text()
    assert r"a\|\<b\> (1)" in markdown.read_text()
