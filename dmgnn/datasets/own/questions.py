"""A user's questions as rows of the question table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from dmgnn.datasets import gqa
from dmgnn.datasets.own.entries import read_entries
from dmgnn.datasets.own.fields import (
    Columns,
    cell,
    cells,
    count_unread,
    required_cell,
    without_point,
)
from dmgnn.datasets.own.ids import near_miss
from dmgnn.datasets.records import RECORD_ERRORS, bad_record, tidy
from dmgnn.datasets.vg_questions import made_id, question_kind, shuffled_choices
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row, row_batches, schema
from dmgnn.text import split_words

IDS_MADE = "ids made for questions without one"

_NESTED = ["types", "groups", "semantic", "entailed"]  # in GQA's records
_CHOICE_COLUMNS = [f"choice_{number}" for number in range(27)]
_COLUMNS = Columns(
    ["image_id", "question"],
    ["question_id", "answer", "split", "choices", *_CHOICE_COLUMNS, "isBalanced", *_NESTED],
    [],
    {"image": "image_id", "qa_id": "question_id", "qid": "question_id", "id": "question_id"},
)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_BAR = re.compile(r"\|")


def question_table(rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_batches(row_batches("questions", rows, 16384), schema("questions"))


def _answer(given: str) -> str:
    return tidy(without_point(given))


def _of_gqa(fields: dict[str, Any]) -> dict[str, Any]:
    """A text under one of the nested fields' names is a column of the user's own."""
    record = {name: fields[name] for name in _NESTED if isinstance(fields.get(name), dict | list)}
    if balanced := cell(fields.get("isBalanced")).lower():
        record["isBalanced"] = _TRUTHS.get(balanced, balanced)
    return record


def _choices(fields: dict[str, Any]) -> list[str]:
    if fields.keys().isdisjoint(_CHOICE_COLUMNS):
        return cells(fields["choices"], _BAR) if "choices" in fields else []
    return cells([fields.get(name) for name in _CHOICE_COLUMNS], _BAR)


class QuestionReader:
    """Reads the files of one dataset, in which each question has an id of its own."""

    def __init__(self, multiple_choice: bool | None) -> None:
        """None is for a dataset to learn from: its first question shows if all have choices."""
        self._multiple_choice, self._learned_from = multiple_choice, multiple_choice is None
        self.repairs: Counter[str] = Counter()
        self._first_about: dict[str, str] = {}  # the place of each image's first question
        self._ids: set[str] = set()
        self._without_id: Counter[str] = Counter()
        self.place = ""  # of the last row

    @property
    def image_ids(self) -> Collection[str]:
        return self._first_about.keys()

    def rows(self, path: Path) -> Iterator[Row]:
        """A row's `split` is the file's own word, or None."""
        unread: set[str] = set()
        for place, key, record in read_entries(path, _COLUMNS, "question"):
            self.place = f"{path}: {place}"
            try:
                row = self._row(key, _COLUMNS.named(record, unread))
            except RECORD_ERRORS as error:
                raise bad_record(self.place, "a question", error) from error
            self._first_about.setdefault(row["image_id"], self.place)
            yield row
        count_unread(unread, self.repairs)

    def require_images(self, known: Collection[str], origin: str) -> None:
        """`origin` says where the `known` image ids are from."""
        if unknown := [image_id for image_id in self._first_about if image_id not in known]:
            others = f" (nor {len(unknown) - 1:,} other images)" if unknown[1:] else ""
            raise DmgnnError(
                f"{self._first_about[unknown[0]]} asks about image {unknown[0]!r}, which is not "
                f"in {origin}{others}{near_miss(unknown[0], known)}"
            )

    def _row(self, key: str | None, fields: dict[str, Any]) -> Row:
        image_id, question = required_cell(fields, "image_id"), required_cell(fields, "question")
        if not (question_id := cell(fields.get("question_id") if key is None else key)):
            question_id = made_id(image_id, question, self._without_id)
            self.repairs[IDS_MADE] += 1
        if question_id in self._ids:
            raise ValueError(f"the question id {question_id!r} occurs more than once")
        self._ids.add(question_id)
        answer = _answer(given := cell(fields.get("answer")))
        record = _of_gqa(fields) | {"imageId": image_id, "question": question}
        row = gqa.question_row(question_id, record)
        row["answer"], row["split"] = answer or None, tidy(cell(fields.get("split"))) or None
        if self._learned_from and not row["structural"]:
            words = split_words(question)
            row["kind"] = question_kind(words[0], words)
        if choices := self._required_choices(fields):
            return row | self._chosen(question_id, answer, choices)
        if answer != given:
            self.repairs["answers lower-cased or trimmed"] += 1
        return row

    def _required_choices(self, fields: dict[str, Any]) -> list[str]:
        if self._multiple_choice is False and not self._learned_from:
            return []
        choices = _choices(fields)
        if self._multiple_choice is None:
            self._multiple_choice = bool(choices)
        if choices and not self._multiple_choice:
            raise ValueError("it has choices, and the first question has none")
        if self._multiple_choice and not choices:
            raise ValueError("it has no `choices`, which every multiple-choice question needs")
        if len(choices) == 1 and isinstance(fields.get("choices"), str):
            raise ValueError(f"its choices {choices[0]!r} should have a | between them")
        return choices

    def _chosen(self, question_id: str, answer: str, choices: list[str]) -> Row:
        """Choices keep their text, and the answer is spelled as its choice is."""
        choices.sort(key=lambda choice: _answer(choice) != answer)
        if _answer(choices[0]) == answer:
            answer = choices[0]
        elif answer and self._learned_from:
            raise ValueError(f"its answer {answer!r} is none of its choices")
        shuffled = shuffled_choices(question_id, choices, self.repairs)
        return {"answer": answer or None, "choices": shuffled}
