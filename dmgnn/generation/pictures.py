"""Pictures in folders and zip archives."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from dmgnn.errors import DmgnnError

DRAWING = ".graph.jpg"  # ends the name of a drawn graph, which is no picture of a dataset
_SUFFIXES = frozenset([".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"])


class Picture(NamedTuple):
    image_id: str  # the file's stem
    path: Path  # of the picture, or of its archive
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.member}" if self.member else str(self.path)

    @property
    def stamp(self) -> tuple[int, int]:
        """Changes with the content, and is known without reading it."""
        if self.member:
            entry = _archive(self.path).getinfo(self.member)
            return entry.file_size, entry.CRC
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def open(self) -> IO[bytes]:
        return _archive(self.path).open(self.member) if self.member else self.path.open("rb")


@cache
def _archive(path: Path) -> ZipFile:
    try:
        return ZipFile(path)
    except BadZipFile as error:
        raise DmgnnError(f"{path} is not a whole zip archive: {error}") from error


def image_id_of(file: PurePath) -> str:
    """macOS stores an accent apart from its letter, and people's tables do not."""
    return unicodedata.normalize("NFC", file.stem)


def _is_picture(name: str) -> bool:
    file = PurePosixPath(name)
    is_hidden = file.name.startswith(".")  # as macOS' twins are
    return file.suffix.lower() in _SUFFIXES and not is_hidden and not name.endswith(DRAWING)


def _found_in(source: Path) -> Iterator[Picture]:
    if source.is_dir():
        for folder, inner, names in os.walk(source):
            inner[:] = [name for name in inner if not name.startswith(".")]
            paths = (Path(folder, name) for name in filter(_is_picture, names))
            yield from (Picture(image_id_of(path), path) for path in paths)
    elif not source.is_file():
        raise DmgnnError(f"there is no picture, folder or zip archive {source}")
    elif source.suffix.lower() == ".zip":
        for name in filter(_is_picture, _archive(source).namelist()):
            yield Picture(image_id_of(PurePosixPath(name)), source, name)
    else:
        yield Picture(image_id_of(source), source)


def list_pictures(sources: Iterable[Path]) -> list[Picture]:
    """Ordered by id. A source is a picture, a zip archive, or a folder with all those in it."""
    by_id: dict[str, Picture] = {}
    for source in sources:
        found = list(_found_in(source))
        if not found:
            raise DmgnnError(f"{source} holds no picture ({', '.join(sorted(_SUFFIXES))})")
        for picture in found:
            if (first := by_id.setdefault(picture.image_id, picture)) != picture:
                raise DmgnnError(
                    f"{first} and {picture} would both be image {picture.image_id!r}; rename one"
                )
    return sorted(by_id.values())
