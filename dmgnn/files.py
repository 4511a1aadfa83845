"""Writing files so that none is ever seen half-written, and hashing them."""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    path = path.resolve()  # write through a link, rather than replace it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        move_whole(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move_whole(draft: Path, path: Path) -> None:
    """Some file systems report a full disk only on a flush, and a crash can empty a file."""
    with draft.open("rb") as stream:
        os.fsync(stream.fileno())
    draft.replace(path)


def remove_drafts(path: Path) -> None:
    """Those that kills left. Nothing else may be writing `path`."""
    path = path.resolve()
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft*"):
        draft.unlink(missing_ok=True)


def link(path: Path, target: Path) -> None:
    """Make `path` a symbolic link to `target`, unless it is one."""
    if path.resolve() != target.resolve():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target.absolute())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
