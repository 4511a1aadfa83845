"""Many scene graphs held compactly, from which single ones are taken."""

from __future__ import annotations

from pathlib import Path
from typing import Self

import pyarrow as pa

from dmgnn.asking.inputs import file_scenes
from dmgnn.errors import DmgnnError
from dmgnn.parquet import Row, read_table, row_batches, schema


class SceneCollection:
    def __init__(self, table: pa.Table, origin: Path) -> None:
        self._table, self._origin = table, origin
        self.positions = {key: at for at, key in enumerate(table["image_id"].to_pylist())}

    @classmethod
    def of_run(cls, path: Path) -> Self:
        return cls(read_table(path), path)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        batches = row_batches("scenes", file_scenes(path), 1024)
        return cls(pa.Table.from_batches(batches, schema("scenes")), path)

    def __getitem__(self, image_id: str) -> Row:
        if image_id not in self.positions:
            raise DmgnnError(f"{self._origin} has no graph of image {image_id!r}")
        return self._table.slice(self.positions[image_id], 1).to_pylist()[0]
