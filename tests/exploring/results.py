"""A model in a results folder, scored on questions about two images."""

import polars as pl
import pyarrow as pa

import dmgnn
from dmgnn.datasets.user_files import graph_tables, question_table, scene_row
from dmgnn.evaluation.metrics import QUESTION_COLUMNS, evaluate
from dmgnn.parquet import schema, write_table
from tests.untrained import GRAPH, untrained_model

# Each would do harm as HTML, as a template of Gradio's, as mathematics or as a formula.
LABELS = ["<script>alert(1)</script>", "<img src=x onerror=alert(2)>", "a_b & 50%", "$x$", "=1+1"]
LABELS += ["${7*6}", "{{value}}", '"><b>`']
AWKWARD = {
    "objects": {
        str(n): {
            **{"name": text, "x": 10 * n, "y": 5 * n, "w": 30, "h": 20, "attributes": [text]},
            "relations": [{"name": text, "object": "0"}],
        }
        for n, text in enumerate(LABELS)
    }
}
# The image, the question, its type, and whether the model is right.
QUESTIONS = [
    ("plain", "What is near the dog?", "query", True),
    ("plain", "What is on the table?", "query", False),
    ("plain", "Is the dog red?", "verify", False),
    ("awkward", f"Is {LABELS[1]} on $x$?", "choose", False),
    ("plain", "Is the dog small or red?", "logical", True),
]
TRUTH = "<i>truth</i>"  # of the questions that it gets wrong


def scored_model(folder, choices=None, typed=True):
    """Returns the model's folder."""
    run = folder / "results/toy"
    model = untrained_model(run / "models/plus/seed0", **({"answers": []} if choices else {}))
    graphs = {"plain": GRAPH, "awkward": AWKWARD}
    scenes = [scene_row(graph) | {"image_id": key} for key, graph in graphs.items()]
    rows = [
        {"question_id": f"q{n}", "image_id": image, "question": text, "is_balanced": True}
        | {"structural": kind if typed else None, "choices": choices}
        for n, (image, text, kind, _) in enumerate(QUESTIONS)
    ]
    given = dmgnn.load(model).predict(graph_tables(scenes), question_table(rows))
    for row, prediction, (*_, right) in zip(rows, given["prediction"], QUESTIONS, strict=True):
        row["answer"] = prediction.as_py() if right else TRUTH
    write_table(
        run / "data/scenes.parquet", "scenes", pa.Table.from_pylist(scenes, schema("scenes"))
    )
    write_table(run / "data/questions.parquet", "questions", question_table(rows))
    scored = evaluate(pl.DataFrame(question_table(rows))[QUESTION_COLUMNS], pl.DataFrame(given))
    (evaluation := run / "evaluations/plus/seed0").mkdir(parents=True)
    scored.answers.write_parquet(evaluation / "answers.parquet")
    return model
