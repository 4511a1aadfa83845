"""A run's scored questions: those about one image, and its mistakes by type."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from dmgnn.asking.results import RunFiles
from dmgnn.errors import DmgnnError
from dmgnn.evaluation.metrics import MAIN_TYPES
from dmgnn.parquet import Row, read_table

ALL = "all"


def _read(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError as error:
        raise DmgnnError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error


class Scored:
    def __init__(self, answers: Path, questions: Path | None) -> None:
        rows = _read(answers).with_columns(choices=pl.lit(None, pl.List(pl.String)))
        if questions:
            offered = pl.DataFrame(read_table(questions, ["question_id", "choices"]))
            rows = rows.update(offered.drop_nulls(), on="question_id")
        self._rows = rows
        self.image_ids: list[str] = rows["image_id"].unique(maintain_order=True).to_list()
        self.mistakes, self.totals = self._by_type()

    def _by_type(self) -> tuple[dict[str, pl.DataFrame], dict[str, int]]:
        # Questions that people bring have no types, but they do have a first word.
        rows = self._rows.with_columns(
            pl.col("question").str.to_lowercase().str.extract(r"(\w+)").alias("first word")
        ).sort("confidence", descending=True, maintain_order=True)
        groups = {ALL: rows}
        typed = [family for family in MAIN_TYPES if rows[family].count()]
        for family in typed or ["first word"]:
            parts = rows.drop_nulls(family).partition_by(family, as_dict=True)
            groups |= {f"{family}: {name}": parts[(name,)] for (name,) in sorted(parts)}
        wrong = {name: part.filter(pl.col("accuracy") == 0) for name, part in groups.items()}
        return wrong, {name: len(part) for name, part in groups.items()}

    def about(self, image_id: str) -> list[Row]:
        return self._rows.filter(image_id=image_id).to_dicts()


def scored_run(files: RunFiles, with_choices: bool) -> Scored | None:
    if not (files.answers and files.scenes):
        return None
    scored = Scored(files.answers, files.questions if with_choices else None)
    return scored if scored.image_ids else None  # a split without answers
