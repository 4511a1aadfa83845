"""The jobs that turn archives in GQA's layouts into tables."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from dmgnn.datasets import gqa
from dmgnn.datasets.archives import describe, has_member, is_present
from dmgnn.datasets.json_stream import keyed_records
from dmgnn.datasets.roles import VAL
from dmgnn.datasets.writing import write_report, write_rows, write_scenes
from dmgnn.parquet import Row, read_table

log = logging.getLogger(__name__)

_ANY_JSON = "[!.]*.json"  # macOS puts a hidden twin of each file in a zip archive


def ingest_scenes(
    archive: Path,
    members: dict[str, str],
    table: Path,
    report: Path,
    reported: Path | None = None,
) -> None:
    """`members` names the JSON file of each split. `reported` holds graphs that win over val's."""
    repairs: Counter[str] = Counter()
    files: list[tuple[str, Path, str | None]] = [(s, archive, m) for s, m in members.items()]
    if reported:
        files.insert(0, (VAL, reported, _ANY_JSON if reported.suffix == ".zip" else None))

    def rows() -> Iterator[Row]:
        given = set()
        for split, path, member in files:
            records = keyed_records(path, member, holds_ids=True)
            for row in gqa.scene_rows(records, describe(path, member), repairs):
                if path is reported:
                    given.add(row["image_id"])
                elif split == VAL and row["image_id"] in given:
                    continue
                yield row | {"split": split}

    write_scenes(table, report, rows(), list(filter(None, [archive, reported])), repairs)


def question_set_rows(
    archives: list[Path], sets: list[dict[str, Any]], counts: Counter[str]
) -> Iterator[Row]:
    """Each archive has a set: its `members` by split, and its name as `extra` or None.

    A set's `all` names a file of the val questions among unbalanced ones, which it may lack.
    """
    for archive, question_set in zip(archives, sets, strict=True):
        extra, balanced = question_set["extra"], set()
        for split, member in question_set["members"].items():
            for row in gqa.question_rows(keyed_records(archive, member), describe(archive, member)):
                counts[f"{extra} {split}" if extra else split] += 1
                if split == VAL and "all" in question_set:
                    balanced.add(row["question_id"])
                yield row | {"split": split, "extra": extra}
        if "all" in question_set:
            for row in _unbalanced(archive, question_set["all"], balanced):
                counts[f"unbalanced {VAL}"] += 1
                yield row | {"split": VAL, "extra": extra, "is_balanced": False}


def _unbalanced(archive: Path, member: str, balanced: set[str]) -> Iterator[Row]:
    if not has_member(archive, member):
        log.warning("%s has no %s, which consistency needs", archive, member)
        return
    others = (pair for pair in keyed_records(archive, member) if pair[0].strip() not in balanced)
    yield from gqa.question_rows(others, describe(archive, member))


def ingest_questions(
    archives: list[Path], sets: list[dict[str, Any]], table: Path, report: Path
) -> None:
    counts: Counter[str] = Counter()
    write_rows(table, "questions", question_set_rows(archives, sets, counts), archives)
    write_report(report, {"questions": counts})


def ingest_choices(
    table: Path, questions: Path, archive: Path | None = None, member: str | None = None
) -> None:
    """Keeps the lists of the questions that are scored: the file has those of all val questions."""
    if not archive or not is_present(archive):
        log.info("there are no lists of valid and plausible answers")
        write_rows(table, "choices", [], [])
        return
    asked = read_table(questions, ["question_id", "split", "extra", "is_balanced"])
    scored = (pc.field("split") == VAL) & pc.field("extra").is_null() & pc.field("is_balanced")
    wanted = set(asked.filter(scored)["question_id"].to_pylist())
    records = (pair for pair in keyed_records(archive, member) if pair[0].strip() in wanted)
    write_rows(table, "choices", gqa.choice_rows(records, describe(archive, member)), [archive])
    found = len(read_table(table, ["question_id"]))
    log.info(f"{found:,} of {len(wanted):,} questions have lists of valid and plausible answers")
