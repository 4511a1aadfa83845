"""Where a dataset's files are: in the user's folders, or among the downloads."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dmgnn.datasets.archives import content_hash
from dmgnn.datasets.sources import Archive
from dmgnn.errors import DmgnnError
from dmgnn.files import link

# Rules read downloads through links of this checkout's own. Snakemake deletes and touches a rule's
# outputs, and other checkouts may be reading the download folder.
LINKS = Path("results/.downloads")


class Locator:
    def __init__(self, dataset: str, download_folder: Path) -> None:
        self._dataset, self._download_folder = dataset, download_folder
        self.downloads: dict[str, dict[str, Any]] = {}  # the arguments of `download`, by link
        # Of the user's own files, by path. Snakemake would miss an older file put in its place.
        self.contents: dict[str, str] = {}

    def existing(self, path: str | Path, hashed: Callable[[Path], str] = content_hash) -> str:
        found = Path(path).expanduser()
        if not found.is_file():
            raise DmgnnError(f"dataset {self._dataset} needs {path}, and there is no such file")
        self.contents[str(found)] = hashed(found)
        return str(found)

    def locate(self, archive: Archive, source: str) -> str:
        """`source` is `official`, a mirror's address or a folder."""
        sha256 = None
        if source == "official":
            source, sha256 = archive.official, archive.sha256
        if not _is_address(source):
            return self.existing(Path(source) / archive.file)
        url = f"{source.rstrip('/')}/{archive.file}"
        # A folder per address: two mirrors may serve different files under one name.
        address = hashlib.sha256(url.encode()).hexdigest()[:12]
        path, kept = (str(top / address / archive.file) for top in (LINKS, self._download_folder))
        members = [*archive.members.values()]
        self.downloads[path] = {"url": url, "sha256": sha256, "members": members, "kept": kept}
        return path

    def locate_optional(self, archive: Archive, source: str) -> str | None:
        """For a file that a folder or a mirror may lack. Only its download finds out the latter."""
        if source == "official":
            return self.locate(archive, source)
        if _is_address(source):
            path = self.locate(archive, source)
            self.downloads[path]["optional"] = True
            return path
        present = (Path(source).expanduser() / archive.file).is_file()
        return self.locate(archive, source) if present else None


def link_downloads(downloads: dict[str, dict[str, Any]]) -> None:
    """Before Snakemake plans, so that only what the download folder lacks takes a job."""
    for path, arguments in downloads.items():
        if (kept := Path(arguments["kept"])).exists():
            link(Path(path), kept)
        else:
            Path(path).unlink(missing_ok=True)


def is_download(source: str) -> bool:
    return source == "official" or _is_address(source)


def _is_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))
