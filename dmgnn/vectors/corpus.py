"""The training text: all that word vectors may be fitted on, and the vocabulary be drawn from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dmgnn.datasets.roles import FILTER_COLUMNS, TRAIN, image_ids, question_filter
from dmgnn.files import replacing
from dmgnn.parquet import open_table
from dmgnn.text import split_words

_CONTEXT = ("location", "weather")


def _training_scenes(scenes: Path, images: Path) -> Iterator[pa.RecordBatch]:
    wanted = pc.field("image_id").isin(image_ids(images, TRAIN))
    for batch in open_table(scenes).iter_batches(8192):
        yield batch.filter(wanted)


def _training_questions(questions: Path, images: Path) -> Iterator[pa.RecordBatch]:
    wanted = question_filter(images, TRAIN, with_extra=True)
    columns = ["question", "answer", "choices", *FILTER_COLUMNS]
    for batch in open_table(questions).iter_batches(131072, columns):
        yield batch.filter(wanted)


def _sentences(scenes: Path, questions: Path, images: Path) -> Iterator[str]:
    for batch in _training_questions(questions, images):
        for row in batch.select(["question", "answer", "choices"]).to_pylist():
            yield f"{row['question']} {row['answer'] or ''}"
            yield from (choice for choice in row["choices"] or () if choice != row["answer"])
    for batch in _training_scenes(scenes, images):
        for scene in batch.select(["objects", "relations", *_CONTEXT]).to_pylist():
            yield from filter(None, map(scene.get, _CONTEXT))
            names = [entry["name"] for entry in scene["objects"]]
            for entry in scene["objects"]:
                yield " ".join([*entry["attributes"], entry["name"]])
            for edge in scene["relations"]:
                yield f"{names[edge['subject']]} {edge['predicate']} {names[edge['object']]}"


def write_corpus(scenes: Path, questions: Path, images: Path, corpus: Path) -> None:
    """A line of words for each question with its answer, wrong choice, object and relation."""
    with replacing(corpus) as draft, draft.open("w", encoding="utf-8") as stream:
        for sentence in _sentences(scenes, questions, images):
            stream.write(" ".join(split_words(sentence)) + "\n")


def count_words(scenes: Path, questions: Path, images: Path) -> dict[str, Counter[str]]:
    """How often each word occurs in the training questions, answers, choices and labels."""
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in ("question", "answer", "label")}

    def add(kind: str, texts: pa.Array) -> None:
        # Few chunks between spaces are distinct, so each is split into words only once.
        chunks = pc.value_counts(pc.utf8_split_whitespace(texts).flatten())
        for chunk in chunks.to_pylist():
            for word in split_words(chunk["values"]):
                counts[kind][word] += chunk["counts"]

    for batch in _training_questions(questions, images):
        add("question", batch["question"])
        add("answer", batch["answer"])
        if len(choices := batch["choices"].flatten()):
            counts.setdefault("choice", Counter())
            add("choice", choices)
    for batch in _training_scenes(scenes, images):
        for column in _CONTEXT:
            add("label", batch[column])
        objects = batch["objects"].flatten()
        add("label", objects.field("name"))
        add("label", objects.field("attributes").flatten())
        add("label", batch["relations"].flatten().field("predicate"))
    return counts
