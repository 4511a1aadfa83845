"""The questions of a user's dataset, from all its files and with their splits."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dmgnn.datasets.own.questions import QuestionReader, question_table
from dmgnn.datasets.own.splits import SPLIT_NAMES, TEST, draw
from dmgnn.datasets.roles import HOLDOUT, TRAIN, VAL
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row

_QUESTIONS_AS_AN_IMAGE = 20  # few images with many questions each are no small dataset
TOO_FEW = "there must be at least one each to learn from, to choose the epoch on and to report"


class OwnQuestions:
    """With both a val and a test split, val chooses the epoch and test is reported."""

    def __init__(self, files: list[Path], splits: list[str | None], holdout: float) -> None:
        """`splits` names the split of each file that is one."""
        self.reader, self.origin = QuestionReader(None), ", ".join(map(str, files))
        self._without_split = ""  # the place of the first such question
        rows = (row for pair in zip(files, splits, strict=True) for row in self._rows(*pair))
        table = question_table(rows)
        is_test = pc.equal(table["split"], TEST).fill_null(False)
        if len(test := table.filter(is_test)) and test["answer"].null_count == len(test):
            self.reader.repairs["test questions left out, since none has an answer"] = len(test)
            table = table.filter(pc.invert(is_test))  # or there would be nothing to report
        # The images of the user's own splits, before any is drawn.
        self.images = {split: _images(table, split) for split in (TRAIN, VAL, TEST)}
        self.reported = TEST if self.images[TEST] else VAL
        self._has_splits = bool(self.images[VAL] or self.images[TEST])
        if self._has_splits and table["split"].null_count:
            raise DmgnnError(f"{self._without_split} has no split, and other questions have one")
        place = table.schema.get_field_index("split")
        self.table = table.set_column(place, "split", self._splits(table, holdout))

    def _rows(self, path: Path, of_file: str | None) -> Iterator[Row]:
        for row in self.reader.rows(path):
            if name := row["split"] or of_file:
                if name not in SPLIT_NAMES:
                    raise DmgnnError(
                        f"{self.reader.place}: its split should be train, val or test, not {name!r}"
                    )
                row["split"] = SPLIT_NAMES[name]
                if of_file and SPLIT_NAMES[of_file] != row["split"]:
                    raise DmgnnError(
                        f"{self.reader.place}: its split is {name}, and the file's is {of_file}"
                    )
            else:
                self._without_split = self._without_split or self.reader.place
            yield row

    def _splits(self, table: pa.Table, holdout: float) -> pa.Array:
        if self.images[VAL] and self.images[TEST]:
            return _mapped(table["split"], {TRAIN: TRAIN, VAL: HOLDOUT, TEST: VAL})
        free = _images(_answered(table)) - self.images[self.reported]
        drawn = draw(free, holdout, with_val=not self._has_splits)
        is_reported = pc.equal(table["split"], self.reported).fill_null(False)
        return pc.if_else(is_reported, VAL, _mapped(table["image_id"], drawn).fill_null(TRAIN))

    @property
    def description(self) -> str:
        if self.images[VAL] and self.images[TEST]:
            return "your test is reported, as val; your val is the holdout"
        if self._has_splits:
            return f"your {self.reported} is reported, as val; the holdout is drawn from train"
        return "drawn by image"

    @property
    def shared(self) -> dict[str, int]:
        """How many images each pair of the user's splits has in common."""
        pairs = [(TRAIN, VAL), (TRAIN, TEST), (VAL, TEST)]
        counts = {f"{a} and {b}": len(self.images[a] & self.images[b]) for a, b in pairs}
        return {pair: count for pair, count in counts.items() if count}

    def training_size(self) -> int:
        """In images. Refuses a dataset that leaves a role without questions."""
        answered, reported = _answered(self.table), _images(self.table, VAL)
        if not len(answered):
            raise DmgnnError(f"{self.origin}: no question has an `answer` to learn")
        set_aside = _images(answered, HOLDOUT) - reported
        learned = _images(answered, TRAIN) - reported - _images(self.table, HOLDOUT)
        if reported and set_aside and learned:
            questions = pc.is_in(answered["image_id"], pa.array(list(learned)))
            return max(len(learned), int(pc.sum(questions).as_py()) // _QUESTIONS_AS_AN_IMAGE)
        advice = "add images"
        if self.shared:
            advice = "the splits share images, so split by image, or leave the split out"
        elif self._has_splits and not self.images[TRAIN]:
            advice = "add a train split, or leave the split out"
        raise DmgnnError(
            f"{self.origin}: too few images have answered questions ({len(learned)}, "
            f"{len(set_aside)} and {len(reported)}): {TOO_FEW}; {advice}"
        )


def _answered(table: pa.Table) -> pa.Table:
    return table.select(["image_id", "split"]).filter(table["answer"].is_valid())


def _images(table: pa.Table, split: str | None = None) -> set[str]:
    ids = table["image_id"].filter(pc.equal(table["split"], split)) if split else table["image_id"]
    return set(ids.unique().to_pylist())


def _mapped(values: pa.ChunkedArray, mapping: dict[str, str]) -> pa.ChunkedArray:
    positions = pc.index_in(values, pa.array(list(mapping), pa.string()))
    return pa.array(list(mapping.values()), pa.string()).take(positions)
