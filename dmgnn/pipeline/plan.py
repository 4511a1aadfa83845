"""What a config asks for: each dataset's archives, and each model's settings."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from dmgnn.datasets.archives import content_hash
from dmgnn.datasets.sources import GQA_QUESTIONS, GQA_SCENES, Archive, glove_archive
from dmgnn.errors import DmgnnError
from dmgnn.pipeline.config import check_config, unknown
from dmgnn.pipeline.experiments import Experiments


class Dataset:
    """Questions and the source of their graphs, under one name."""

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self.name = name
        self.config = own = config["datasets"][name]
        self.downloads: dict[str, dict[str, Any]] = {}  # the arguments of `download`, by path
        # Of the user's own archives, by path. Snakemake would miss an older file put in its place.
        self.contents: dict[str, str] = {}
        self._download_folder = Path(config["downloads"]).expanduser()

        self.reported = "val"  # the name of the split whose rows have the split and role `val`
        synthetic = own["format"] == "demo"
        self.title = name + (f": {own['description']}" if own["description"] else "")
        self.title += " (synthetic data)" if synthetic else ""
        self.scenes, own_questions = (
            f"results/{name}/source/{archive.file}" if synthetic else self._locate(archive, own)
            for archive in (GQA_SCENES, GQA_QUESTIONS)
        )
        self.scene_members = GQA_SCENES.members
        self.questions = [own_questions]
        self.question_sets = [{"extra": None, "members": GQA_QUESTIONS.members}]
        for extra, entry in own["extra_questions"].items():
            self.questions.append(self._existing(Path(entry["archive"])))
            members = {split: entry[split] for split in ("train", "val") if split in entry}
            self.question_sets.append({"extra": extra, "members": members})

        vectors = own["vectors"]
        if vectors["name"] == "fitted":
            self.vectors, self.vector_member = f"results/{name}/vectors/fitted.txt", None
        else:
            self.vectors = self._locate(glove_archive(vectors["name"]), vectors)
            self.vector_member = f"{vectors['name']}.txt"

        self.experiments = Experiments(name, config)

    @property
    def archives(self) -> list[str]:
        pretrained = [self.vectors] if self.vector_member else []
        return [self.scenes, *self.questions, *pretrained]

    def _existing(self, path: Path) -> str:
        if not path.expanduser().is_file():
            raise DmgnnError(f"dataset {self.name} needs {path}, and there is no such file")
        found = path.expanduser()
        self.contents[str(found)] = content_hash(found)
        return str(found)

    def _locate(self, archive: Archive, section: dict[str, Any]) -> str:
        source, sha256 = section["source"], None
        if source == "official":
            source, sha256 = archive.official, archive.sha256
        if not source.startswith(("http://", "https://")):
            return self._existing(Path(source) / archive.file)
        url = f"{source.rstrip('/')}/{archive.file}"
        # A folder per address: two mirrors may serve different files under one name.
        address = hashlib.sha256(url.encode()).hexdigest()[:12]
        path = str(self._download_folder / address / archive.file)
        self.downloads[path] = {
            "url": url,
            "sha256": sha256,
            "members": [*archive.members.values()],
        }
        return path


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        config = check_config(config)
        for name in config["run"]:
            if name not in config["datasets"]:
                raise DmgnnError(f"config.run: {unknown('dataset', name, config['datasets'])}")
        self.datasets = {name: Dataset(name, config) for name in config["run"]}
        self.threads: int = config["threads"]
        self.bench: dict[str, Any] = config["bench"]
        self.download_folder = Path(config["downloads"]).expanduser()
        self.downloads = {
            path: arguments
            for dataset in self.datasets.values()
            for path, arguments in dataset.downloads.items()
        }

    def __getitem__(self, wildcards: Any) -> Dataset:
        return self.datasets[wildcards.dataset]

    def per_dataset(self, *patterns: str) -> list[str]:
        return [pattern.format(dataset=name) for name in self.datasets for pattern in patterns]

    def per_run(
        self, pattern: str, only: str | None = None, comparison: str = "accuracy"
    ) -> list[str]:
        return [
            pattern.format(dataset=name, model=model, seed=seed)
            for name, dataset in self.datasets.items()
            for model, seed in dataset.experiments.runs(comparison)
            if only in (None, name)
        ]
