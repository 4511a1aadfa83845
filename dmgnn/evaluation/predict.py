"""A saved model's predictions, for the workflow's tables and for files in GQA's layouts."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa

from dmgnn.datasets.roles import VAL, read_questions
from dmgnn.devices import choose_device
from dmgnn.files import write_json
from dmgnn.graphs.batches import Examples
from dmgnn.graphs.store import GraphStore
from dmgnn.models.folder import Model
from dmgnn.parquet import write_table
from dmgnn.training.inference import best_answers


def predict(model: Model, graphs: GraphStore, questions: pa.Table) -> pa.Table:
    examples = Examples.of(graphs, questions, model.vocabulary, model.answers)
    answers, confidence = best_answers(model.network, examples, model.temperature)
    return pa.table(
        {
            "question_id": questions["question_id"],
            "prediction": examples.answers.texts.take(answers),
            "confidence": confidence,
        }
    )


def predict_val(
    folder: Path,
    graphs: list[Path],
    questions: Path,
    images: Path,
    device: str,
    kernel: str,
    predictions: Path,
    overlap: Path,
) -> None:
    model = Model.load(folder, choose_device(device), kernel)
    columns = ["question_id", "image_id", "question", "choices"]
    asked = read_questions(questions, images, VAL, columns, with_extra=True)
    store = GraphStore.read(graphs, model.vocabulary)
    write_table(predictions, "predictions", predict(model, store, asked))
    write_json(overlap, model.overlap(asked["image_id"].unique().to_pylist()))
