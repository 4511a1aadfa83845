"""The files that a dataset of format `own` names, which are checked before any job starts.

Snakemake deletes a job's outputs before it runs, so a bad file must not get as far as its job.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from dmgnn.datasets.own.check import Findings, check_dataset, checked_graphs
from dmgnn.datasets.own.dataset import OwnQuestions
from dmgnn.errors import DmgnnError
from dmgnn.files import digest, read_json, write_json
from dmgnn.generation.motifs_info import INFO, read_info
from dmgnn.generation.pictures import list_pictures
from dmgnn.pipeline.code_hash import code_hash
from dmgnn.pipeline.locator import Locator, is_download

_CHECKED = Path(".snakemake", "dmgnn-checked")


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


class OwnFiles:
    def __init__(self, name: str, config: dict[str, Any], locator: Locator) -> None:
        self._name, self._config, self._locator = name, config, locator
        if (config["scene_graphs"] == "ground-truth") != ("graph_files" in config):
            raise DmgnnError(
                f"config.datasets.{name}: it needs either `graph_files`, or `scene_graphs` set to "
                "generated or motifs"
            )
        self.graphs = [locator.existing(path) for path in _listed(config.get("graph_files", []))]
        given = config.get("question_files", [])
        by_split = given if isinstance(given, dict) else {None: given}
        named = [(split, path) for split, paths in by_split.items() for path in _listed(paths)]
        self.splits: list[str | None] = [split for split, _ in named]
        self.questions = [locator.existing(path) for _, path in named]
        for path in (*self.graphs, *self.questions):
            if "{" in path:
                raise DmgnnError(f"{path}: Snakemake reads braces as a wildcard; rename it")

    def read_questions(self) -> OwnQuestions | None:
        files = list(map(Path, self.questions))
        return OwnQuestions(files, self.splits, self._config["holdout"]) if files else None

    def predicted_images(self) -> tuple[Collection[str] | None, str]:
        """The ids of the images that will get a predicted graph, if known, and their source."""
        if self._config["scene_graphs"] == "motifs":
            folders = self._config["motifs"]["folders"]
            infos = (read_info(Path(each).expanduser() / INFO) for each in folders)
            return dict.fromkeys(i for info in infos for i in info.image_ids), ", ".join(folders)
        sources = self._config["pictures"]
        if any(map(is_download, sources)):
            return None, ""
        paths = [Path(source).expanduser() for source in sources]
        return dict.fromkeys(each.image_id for each in list_pictures(paths)), ", ".join(sources)

    def check(self) -> Findings:
        """Files that have passed are not read again."""
        holdout, has_pictures = self._config["holdout"], bool(self._config["pictures"])
        images, origin = (None, ", ".join(self.graphs)) if self.graphs else self.predicted_images()
        files = [(path, self._locator.contents[path]) for path in (*self.graphs, *self.questions)]
        code = code_hash(check_dataset.__module__)
        key = digest([files, self.splits, holdout, has_pictures, list(images or ()), code])
        receipt = _CHECKED / f"{self._name}.json"
        with suppress(OSError, ValueError, KeyError):
            return Findings(*read_json(receipt)[key])
        asked = self.read_questions()
        if self.graphs:
            images = checked_graphs(list(map(Path, self.graphs)), needs_sizes=has_pictures)
        findings = check_dataset(images, origin, asked, holdout)
        write_json(receipt, {key: findings})
        return findings
