"""`dmgnn predict`"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path

from dmgnn.cli.inputs import read_files
from dmgnn.datasets.roles import HOLDOUT, TRAIN
from dmgnn.devices import choose_device
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.predict import predict
from dmgnn.files import write_json
from dmgnn.graphs.store import GraphStore
from dmgnn.models.folder import Model


def run(
    model: Path,
    scene_graphs: Path,
    questions: Path,
    out: Path,
    device: str,
    kernel: str,
    confidence: bool,
) -> None:
    if out.exists() and not out.is_file():
        raise DmgnnError(f"--out {out} is not a regular file")
    if out.exists() and any(map(out.samefile, (scene_graphs, questions, *model.glob("*")))):
        raise DmgnnError(f"--out {out} would overwrite an input")
    loaded = Model.load(model, choose_device(device), kernel)
    inputs = read_files(scene_graphs, questions, multiple_choice=not loaded.answers)
    graphs = GraphStore(inputs.graphs, loaded.vocabulary)
    answers = predict(loaded, graphs, inputs.questions).rename_columns(
        {"question_id": "questionId"}
    )
    if not confidence:
        answers = answers.drop_columns("confidence")
    if inputs.has_made_ids:  # which alone would not lead back to the user's rows
        answers = answers.add_column(1, "imageId", inputs.questions["image_id"])
        answers = answers.add_column(2, "question", inputs.questions["question"])
    write_json(out, answers.to_pylist(), indent=None)
    seen = Counter(loaded.overlap(graphs.image_ids.to_pylist()))
    print(
        f"Wrote {len(answers):,} answers on {len(graphs):,} images to {out}. Of these images, "
        f"the model was trained on {seen[TRAIN]:,}, and {seen[HOLDOUT]:,} chose its checkpoint.",
        file=sys.stderr,
    )
