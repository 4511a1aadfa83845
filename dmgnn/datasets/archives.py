"""Reading a file on disk or inside a zip archive, without unpacking it."""

from __future__ import annotations

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from dmgnn.errors import DmgnnError
from dmgnn.files import sha256


@contextmanager
def open_member(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    """The file of that name in any folder of a zip archive or, with no `member`, `path` itself."""
    if member is None:
        with path.open("rb") as stream:
            yield stream
        return
    with _open_archive(path) as archive, archive.open(find_member(archive, member)) as stream:
        yield stream


def content_hash(path: Path) -> str:
    """Of a zip archive, from the CRCs in its index, so it takes no time at any size."""
    if path.suffix.lower() != ".zip":
        return sha256(path)[:16]
    with _open_archive(path) as archive:
        index = sorted((each.filename, each.CRC, each.file_size) for each in archive.infolist())
    return hashlib.sha256(repr(index).encode()).hexdigest()[:16]


@contextmanager
def _open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise DmgnnError(f"{path} is not a whole zip archive: {error}") from error


def is_present(path: Path) -> bool:
    """False for the empty file that stands in for an optional one that a mirror lacks."""
    return path.stat().st_size > 0


def _matches(archive: zipfile.ZipFile, member: str) -> list[str]:
    return [name for name in archive.namelist() if PurePosixPath(name).match(member)]


def has_member(path: Path, member: str) -> bool:
    with _open_archive(path) as archive:
        return bool(_matches(archive, member))


def find_member(archive: zipfile.ZipFile, member: str) -> str:
    matches = _matches(archive, member)
    if len(matches) != 1:
        raise DmgnnError(
            f"{archive.filename} should hold one {member}, and holds {len(matches)}; "
            f"it begins with: {', '.join(archive.namelist()[:8])}"
        )
    return matches[0]


def describe(path: Path, member: str | None) -> str:
    return f"{path}: {member}" if member else str(path)
