import polars as pl

from dmgnn.evaluation.metrics import flat_metrics
from dmgnn.files import read_json
from tests.evaluation.cases import scored_run


def test_only_the_own_balanced_questions_with_a_graph_are_reported(tmp_path):
    questions = [
        {"kind": "who", "entailed": ["2"]},
        {"kind": "why", "answer": "rain"},
        {"is_balanced": False},
        {"extra": "carets"},
        {"split": "train"},
        {"image_id": "none"},
        {"image_id": "none", "is_balanced": False},
    ]
    choices = [{"question_id": "1", "valid": ["no"], "plausible": []}]
    scored_run(tmp_path, questions, "yes no no yes", choices=choices)
    assert flat_metrics(read_json(tmp_path / "metrics.json")) == {
        **{"accuracy": 50, "validity": 100, "plausibility": 0, "consistency": 0},
        **{"questions": 2, "questions_without_graph": 1, "images_seen_in_training": 0},
        **{"coverage": 50, "calibration_error": 0},
        **{"accuracy_kind_who": 100, "accuracy_kind_why": 0, "accuracy_extra_carets": 100},
    }
    answers = pl.read_parquet(tmp_path / "answers.parquet")
    assert answers["question_id", "prediction", "accuracy", "validity"].rows() == [
        ("0", "yes", 100, None),
        ("1", "no", 0, 100),
    ]


def test_a_model_without_an_answer_list_has_no_coverage(tmp_path):
    scored_run(tmp_path, [{}], "yes", listed=[])
    assert read_json(tmp_path / "metrics.json")["coverage"] is None


def test_a_split_without_answers_gets_a_submission(tmp_path):
    changes = [{}, {"is_balanced": False}, {"extra": "carets"}, {"image_id": "none"}]
    scored_run(tmp_path, [each | {"answer": None} for each in changes], "red no no")
    assert read_json(tmp_path / "submission.json") == [
        {"questionId": "0", "prediction": "red"},
        {"questionId": "1", "prediction": "no"},
    ]
    metrics = read_json(tmp_path / "metrics.json")
    assert (metrics["accuracy"], metrics["questions_without_graph"]) == (None, 1)
