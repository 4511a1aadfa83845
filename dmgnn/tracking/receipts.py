"""The files that say what was logged, and whether the store still has it. Without MLflow."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from dmgnn.files import read_json, write_json
from dmgnn.tracking.store import sqlite_file


def write_receipt(path: Path, experiment: str, **run_ids: Any) -> None:
    """`run_ids` holds a `run_id` or a `report`."""
    file, here = sqlite_file(), Path.cwd()
    if file and file.is_relative_to(here):  # so that the checkout can move
        file = file.relative_to(here)
    write_json(path, {"experiment": experiment, **run_ids, "store": file and str(file)})


def _is_lost(store: Path, run_id: str) -> bool:
    """The file alone does not tell: opening the UI makes an empty store."""
    if not store.is_file():
        return True
    try:
        with closing(sqlite3.connect(store)) as database:
            query = "SELECT 1 FROM runs WHERE run_uuid = ?"
            return not database.execute(query, [run_id]).fetchone()
    except sqlite3.Error as error:  # one that is busy or unreadable may well have the run
        return "no such table" in str(error)


def remove_void_receipts(paths: Iterable[Path]) -> None:
    """Those of runs in a SQLite store that was deleted since. A server is not asked."""
    for path in paths:
        receipt = read_json(path)
        run_id = receipt.get("run_id") or receipt.get("report")
        if receipt.get("store") and _is_lost(Path(receipt["store"]), run_id):
            path.unlink()
