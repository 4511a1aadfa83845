"""Visual Genome's open questions and Visual7W's multiple choices as question rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from dmgnn.datasets.answers import normalise_answer
from dmgnn.datasets.hashing import short_hash, unit_hash
from dmgnn.datasets.records import Records, converted, optional, question_words, text, texts, tidy
from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.parquet import Row
from dmgnn.text import split_words

REPORTED_SHARE = 0.2  # of Visual Genome's images: the top of the hash's range
_FIRST_WORDS = ("what", "where", "how", "who", "when", "why")
_COLOR_WORDS = frozenset(["color", "colors", "colour", "colours"])
_V7W_SPLITS = {"train": TRAIN, "val": HOLDOUT, "test": VAL}
_DECOYS = 3


def drawn_split(image_id: str) -> str:
    return VAL if unit_hash(image_id) >= 1 - REPORTED_SHARE else TRAIN


def vg_rows(records: Records, origin: str, repairs: Counter[str]) -> Iterator[Row]:
    def image(image_id: str, record: Any) -> list[Row]:
        return _questions(image_id, drawn_split(image_id), record["qas"], _open_answer, repairs)

    for rows in converted(records, f"{origin}: image", "Visual Genome", image):
        yield from rows


def v7w_rows(records: Records, origin: str, repairs: Counter[str]) -> Iterator[Row]:
    def image(image_id: str, record: Any) -> list[Row]:
        if (split := tidy(record["split"])) not in _V7W_SPLITS:
            raise ValueError(f"its split should be train, val or test, not {split!r}")
        return _questions(image_id, _V7W_SPLITS[split], record["qa_pairs"], _choices, repairs)

    for rows in converted(records, f"{origin}: image", "Visual7W", image):
        yield from rows


def _questions(
    image_id: str,
    split: str,
    entries: Any,
    answer_columns: Callable[[str, Any, Counter[str]], Row],
    repairs: Counter[str],
) -> list[Row]:
    rows = []
    asked: Counter[str] = Counter()
    for entry in entries:
        question = text(entry["question"])
        if (stated := text(entry.get("image_id", image_id))) != image_id:
            raise ValueError(f"its question {question!r} has the image_id {stated!r}")
        try:
            words = question_words(question)
        except ValueError:  # no reason to refuse a published file, which its user cannot mend
            repairs["questions without words, or too long, dropped"] += 1
            continue
        question_id = optional(text, entry.get("qa_id"))
        if not question_id:
            question_id = made_id(image_id, question, asked)
            repairs["ids made for questions without a qa_id"] += 1
        rows.append(
            {
                "question_id": question_id,
                "image_id": image_id,
                "split": split,
                "question": question,
                "is_balanced": True,
                "kind": question_kind(optional(tidy, entry.get("type")) or words[0], words),
                **answer_columns(question_id, entry, repairs),
            }
        )
    return rows


def made_id(image_id: str, question: str, earlier: Counter[str]) -> str:
    """It does not change when other questions come, go or move. `earlier` counts the repeats."""
    stem = f"{image_id}-{short_hash(question)}"
    earlier[stem] += 1
    return f"{stem}-{earlier[stem]}"


def question_kind(first: str, words: list[str]) -> str | None:
    kind = next((word for word in _FIRST_WORDS if first.startswith(word)), None)  # as in "whose"
    return "color" if kind == "what" and not _COLOR_WORDS.isdisjoint(words) else kind


def _open_answer(question_id: str, entry: Any, repairs: Counter[str]) -> Row:
    answer = optional(text, entry.get("answer"))
    return {"answer": normalise_answer(answer) if answer else None}


def _choices(question_id: str, entry: Any, repairs: Counter[str]) -> Row:
    """The text stays as published: "A man." and "Man." can be the answer and its decoy."""
    answer, decoys = text(entry["answer"]), texts(entry["multiple_choices"])
    if len(decoys) != _DECOYS:
        raise ValueError(f"question {question_id!r} has {len(decoys)} wrong choices, not {_DECOYS}")
    choices = shuffled_choices(question_id, [answer, *decoys], repairs)
    return {"answer": answer, "choices": choices}


def shuffled_choices(question_id: str, given: list[str], repairs: Counter[str]) -> list[str]:
    """In an order that does not betray the answer. Of equal ones, the first's spelling is kept."""
    # No model can tell two choices of the same words apart, so neither may count as the wrong one.
    spellings: dict[str, str] = {}
    choices = [
        spellings.setdefault(" ".join(split_words(choice)) or choice, choice) for choice in given
    ]
    if len(spellings) < len(choices):
        repairs["questions with two choices of the same words"] += 1
    return sorted(choices, key=lambda choice: unit_hash(f"{question_id} {choice}"))
