"""Random questions in GQA's layout, and a run's files made from them without a model."""

import random

import polars as pl
import pyarrow as pa

from dmgnn.datasets.gqa import choice_rows, question_rows
from dmgnn.evaluation.score import score_val
from dmgnn.files import write_json
from dmgnn.parquet import schema, write_table

ANSWERS = ["yes", "no", "red", "color", "shape"]


def random_case(seed, size=200):
    """Questions, predictions and choices, each keyed by id."""
    draw = random.Random(seed)
    ids = [f"0{number}" for number in range(size)]
    questions = {
        key: {
            "imageId": str(draw.randrange(size // 10)),
            "question": "what " * draw.randint(1, 4) + "\tis  it?",
            "answer": draw.choice(ANSWERS),
            "isBalanced": draw.random() < 0.6,
            "entailed": [*draw.sample(ids, draw.randrange(3)), *[key] * draw.randrange(2)],
            "groups": {"global": draw.choice([None, "", "color", "place"])},
            "types": {
                "structural": draw.choice(["query", "choose", "verify"]),
                "semantic": draw.choice(["attr", "rel"]),
                "detailed": draw.choice(["exist", "twoCommon"]),
            },
        }
        for key in ids
    }
    predictions = {key: draw.choice([*ANSWERS, "Yes", questions[key]["answer"]]) for key in ids}
    choices = {
        key: {kind: draw.sample(ANSWERS, draw.randrange(4)) for kind in ("valid", "plausible")}
        for key in ids
    }
    return questions, predictions, choices


def frames(questions, predictions, choices):
    """The arguments of `evaluate`."""
    asked = pa.Table.from_pylist(list(question_rows(questions.items(), "")), schema("questions"))
    lists = pa.Table.from_pylist(list(choice_rows(choices.items(), "")), schema("choices"))
    predicted = pl.DataFrame({"question_id": [*predictions], "prediction": [*predictions.values()]})
    return pl.DataFrame(asked), predicted, pl.DataFrame(lists).iter_slices(64)


def scored_run(folder, questions, predictions, settings=None, listed=("yes",), choices=()):
    """`questions` are changes to a plain row, numbered from 0. Image "none" has no graph."""
    plain = {"split": "val", "question": "What?", "answer": "yes", "is_balanced": True}
    rows = [
        plain | {"question_id": str(number), "image_id": str(number)} | changes
        for number, changes in enumerate(questions)
    ]
    tables = {
        "questions": rows,
        "choices": list(choices),
        "images": [
            {"image_id": image, "role": "val"} for image in {r["image_id"] for r in rows} - {"none"}
        ],
        "predictions": [
            {"question_id": str(number), "prediction": text, "confidence": 0.5}
            for number, text in enumerate(predictions.split())
        ],
    }
    paths = {name: folder / f"{name}.parquet" for name in [*tables, "answers"]}
    for name, table in tables.items():
        write_table(paths[name], name, pa.Table.from_pylist(table, schema(name)))
    paths |= {name: folder / f"{name}.json" for name in ("overlap", "metrics", "submission")}
    write_json(paths["overlap"], {"train": 0, "holdout": 0})
    write_json(folder / "answers.json", list(listed))
    history = [{"loss": 2, "holdout_accuracy": 40}, {"loss": 1, "holdout_accuracy": 30}]
    training = {"settings": {"architecture": "dmgnn"} | (settings or {}), "parameters": 1234}
    write_json(folder / "training.json", training | {"history": history, "best_epoch": 1})
    score_val(folder=folder, **paths)
    return folder
