"""Scoring files in GQA's layouts, which are streamed: its `all` files take gigabytes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from dmgnn.datasets import gqa
from dmgnn.datasets.json_stream import keyed_records, listed_records
from dmgnn.datasets.records import Records, converted, text
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.metrics import CHOICES_PER_BATCH, QUESTION_COLUMNS, REPORTED, evaluate
from dmgnn.parquet import row_batches

_BATCH = 16384


def _repeated(path: Path, question_id: str) -> DmgnnError:
    return DmgnnError(f"{path}: question {question_id!r} occurs more than once")


def _joined(path: Path, batches: Iterator[pl.DataFrame]) -> pl.DataFrame:
    table = pl.concat(batches)
    ids = table["question_id"]
    if ids.n_unique() < len(ids):
        raise _repeated(path, ids.filter(ids.is_duplicated())[0])
    return table


def _questions(path: Path) -> Iterator[pl.DataFrame]:
    rows = gqa.question_rows(keyed_records(path), str(path))
    # Fourteen in fifteen of an `all` file are unbalanced, and only their answers are needed.
    kept = ["question_id", "answer", "is_balanced"]
    for batch in row_batches("questions", rows, _BATCH):
        table = pl.DataFrame(batch.select(QUESTION_COLUMNS))
        yield table.filter("is_balanced")
        unbalanced = table.filter(is_balanced=False).select(kept)
        yield pl.concat([table.clear(), unbalanced], how="diagonal")


def _prediction(question_id: str, record: Any) -> tuple[str, str]:
    given = record["prediction"]
    return question_id, given if isinstance(given, str) else text(given)  # untrimmed, as in GQA


def _predictions(path: Path) -> Iterator[pl.DataFrame]:
    records = listed_records(path, None, "questionId")
    rows = converted(records, f"{path}: question", "GQA", _prediction)
    while batch := list(islice(rows, _BATCH)):
        yield pl.DataFrame(batch, {"question_id": pl.String, "prediction": pl.String}, orient="row")


def _choices(path: Path, wanted: set[str]) -> Iterator[pl.DataFrame]:
    def records() -> Records:
        seen = set()
        for key, record in keyed_records(path):
            if (key := key.strip()) in seen:
                raise _repeated(path, key)
            if key in wanted:
                seen.add(key)
                yield key, record
        if not seen:
            raise DmgnnError(f"{path} has none of the questions, such as {min(wanted)!r}")

    rows = gqa.choice_rows(records(), str(path))
    return map(pl.DataFrame, row_batches("choices", rows, CHOICES_PER_BATCH))


def evaluate_files(questions: Path, predictions: Path, choices: Path | None) -> dict[str, Any]:
    predicted = _joined(predictions, _predictions(predictions))
    asked = _joined(questions, _questions(questions))
    wanted = set(asked.filter(REPORTED)["question_id"])
    if not wanted:
        raise DmgnnError(f"{questions}: no balanced question has an answer, so nothing is scored")
    lists = _choices(choices, wanted) if choices else ()
    return evaluate(asked, predicted, lists, str(predictions)).metrics
