"""Downloading a file: resumed after a cut or a kill, and verified before it is used."""

from __future__ import annotations

import logging
import re
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any

import requests
from filelock import FileLock

from dmgnn import files
from dmgnn.datasets.archives import find_member
from dmgnn.errors import DmgnnError
from dmgnn.progress import progress_bar

log = logging.getLogger(__name__)

ATTEMPTS = 6  # in a row that get no further into the file
_CHUNK = 1 << 16  # bytes; a cut connection loses at most this much
_TIMEOUT = 60  # seconds of silence
_WORTH_RETRYING = (408, 425, 429)  # and every server error
_PAGE = re.compile(rb"\W*(<|$)")  # markup, or nothing


class _RetryError(Exception):
    pass


class _NotThereError(DmgnnError):
    pass


def download_and_link(kept: str, link: Path, **arguments: Any) -> None:
    """For the workflow, whose output is only the link: `kept` may be another checkout's too."""
    archive = Path(kept)
    receipt = archive.with_suffix(".json" if archive.suffix == ".zip" else f"{archive.suffix}.json")
    download(archive=archive, receipt=receipt, **arguments)
    files.link(link, archive)


def download(
    url: str,
    sha256: str | None,
    members: list[str],
    archive: Path,
    receipt: Path,
    first_pause: float = 1.0,
    optional: bool = False,
) -> None:
    """Without a `sha256`, the archive's own CRCs are checked. `receipt` records the hash seen.

    A file without `members` is text. An `optional` one that is not there becomes an empty file.
    """
    archive.parent.mkdir(parents=True, exist_ok=True)
    partial = archive.with_name(archive.name + ".part")
    with FileLock(archive.with_name(archive.name + ".lock")):
        if archive.exists():  # another checkout fetched it meanwhile
            return
        try:
            seen = _fetch_verified(url, sha256, members, partial, first_pause)
        except _NotThereError:
            if not optional:
                raise
            log.warning("%s is not there; delete %s to look again", url, archive)
            files.write_json(receipt, {"sha256": None, "bytes": 0, "checked": None})
            archive.write_bytes(b"")
            return
        checked = "sha256" if sha256 else "crc" if members else None
        files.write_json(receipt, {"sha256": seen, "bytes": _size(partial), "checked": checked})
        files.move_whole(partial, archive)
        _validator_file(partial).unlink(missing_ok=True)
    log.info("%s: SHA-256 %s", archive.name, seen)


def _fetch_verified(
    url: str, sha256: str | None, members: list[str], partial: Path, first_pause: float
) -> str:
    failures, furthest, fetched_whole = 0, _size(partial), False
    while True:
        try:
            _fetch(url, partial, zipped=bool(members))
        except (_RetryError, requests.RequestException) as error:
            failures = 1 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            if failures >= ATTEMPTS:
                raise DmgnnError(
                    f"could not download {url}: {error}. Run again to resume, or set `source` "
                    "to a mirror or to a folder that holds the archive"
                ) from error
            log.warning("retrying at byte %s: %s", f"{_size(partial):,}", error)
            time.sleep(first_pause * 2 ** (failures - 1))
            continue
        try:
            return _verify(partial, sha256, members)
        except (DmgnnError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            partial.unlink()
            if fetched_whole:
                raise DmgnnError(f"{url} is not the expected archive: {error}") from error
            log.warning("starting over: %s", error)
            failures, furthest, fetched_whole = 0, 0, True


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _validator_file(partial: Path) -> Path:
    return partial.with_suffix(".validator")


def _fetch(url: str, partial: Path, zipped: bool) -> None:
    """One request for what `partial` lacks."""
    offset, validator = _size(partial), _validator_file(partial)
    headers = {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
        if _size(validator):  # a file that has changed since is then sent whole
            headers["If-Range"] = validator.read_text(encoding="utf-8")
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        status = response.status_code
        if status == 416 and offset:  # nothing is left to send
            return
        if status >= 500 or status in _WORTH_RETRYING:
            raise _RetryError(f"the server answered {status} {response.reason}")
        if status not in (200, 206):
            failure = _NotThereError if status == 404 else DmgnnError
            raise failure(f"{url} answered {status} {response.reason}; check `source`")
        start, total = _extent(response, offset)
        chunks = response.iter_content(_CHUNK)
        head = next(chunks, b"")
        if start == 0:
            if not head.startswith(b"PK") if zipped else _PAGE.match(head):
                wanted = "a zip archive" if zipped else "a text file"
                raise _RetryError(f"the server sent a page, not {wanted}: {head[:60]!r}")
            partial.write_bytes(b"")
            tag = response.headers.get("ETag", "W/")  # a weak tag cannot validate a range
            modified = response.headers.get("Last-Modified", "")
            files.write_text(validator, modified if tag.startswith("W/") else tag)
        with partial.open("r+b") as out, progress_bar(partial.stem, "B", total, start) as bar:
            out.seek(start)
            bar.update(out.write(head))
            for chunk in chunks:
                bar.update(out.write(chunk))
    if total is not None and _size(partial) < total:
        raise _RetryError("the server sent only a part")


def _extent(response: requests.Response, offset: int) -> tuple[int, int | None]:
    """Where in the file the body starts, and the file's size if the server states it."""
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdigit() else None
    stated = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", response.headers.get("Content-Range", ""))
    if not stated or int(stated[1]) > offset:
        raise _RetryError("the server sent another range than the one asked for")
    return int(stated[1]), None if stated[2] == "*" else int(stated[2])


def _verify(path: Path, sha256: str | None, members: list[str]) -> str:
    seen = files.sha256(path)
    if sha256 and seen != sha256:
        raise DmgnnError(f"its SHA-256 is {seen}, not {sha256}")
    if not members:
        return seen
    with zipfile.ZipFile(path) as archive:
        for member in members:
            find_member(archive, member)
        if not sha256 and (damaged := archive.testzip()):
            raise DmgnnError(f"{damaged} fails its CRC")
    return seen
