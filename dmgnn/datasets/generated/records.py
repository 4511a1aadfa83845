"""Generated questions as records in GQA's layout, for datasets that have graphs alone."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from dmgnn.datasets.generated.questions import Generator
from dmgnn.graphs.dual import DualGraphs, dual_graphs


def question_records(
    scenes: Iterator[pa.RecordBatch], per_image: float, rng: random.Random
) -> Iterator[tuple[str, dict[str, Any]]]:
    """`scenes` are batches of the scene table."""
    if parts := [dual_graphs(batch) for batch in scenes if len(batch)]:
        generator = Generator(DualGraphs(*map(pa.concat_tables, zip(*parts, strict=True))))
        for number, (image_id, question) in enumerate(generator.ask_all(per_image, rng)):
            types = question.structural, question.semantic, question.meaning[0]
            record = {
                "imageId": image_id,
                "question": question.text,
                "answer": question.answer,
                "types": dict(zip(("structural", "semantic", "detailed"), types, strict=True)),
            }
            yield f"{image_id}-{number}", record
