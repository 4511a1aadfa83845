"""What a config asks for: each dataset's archives, and each model's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from dmgnn.datasets.sources import glove_archive
from dmgnn.pipeline.config import check_config
from dmgnn.pipeline.experiments import Experiments
from dmgnn.pipeline.generation import SHARD, Generation, related_datasets
from dmgnn.pipeline.ingestion import Ingestion
from dmgnn.pipeline.jobs import job
from dmgnn.pipeline.locator import Locator
from dmgnn.pipeline.step import Step


class Dataset:
    """Questions and the source of their graphs, under one name."""

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self.name = name
        self.config = own = config["datasets"][name]
        self.title = name + (f": {own['description']}" if own["description"] else "")
        self.title += " (synthetic data)" if own["format"] == "demo" else ""

        locator = Locator(name, Path(config["downloads"]).expanduser())
        self.downloads, self.contents = locator.downloads, locator.contents
        self.generation = Generation(name, config["datasets"], locator)
        self.ingestion = Ingestion(name, own, locator, self.generation.scenes)
        if own["scene_graphs"] != "ground-truth":
            self.title += f" ({own['scene_graphs']} graphs)"
        self.title += " (generated questions)" if self.ingestion.generated else ""
        self.reported = self.ingestion.reported  # what the split and role `val` are shown as

        vectors = own["vectors"]
        if vectors["name"] == "fitted":
            self.vectors, self.vector_member = f"results/{name}/vectors/fitted.txt", None
        else:
            self.vectors = locator.locate(glove_archive(vectors["name"]), vectors["source"])
            self.vector_member = f"{vectors['name']}.txt"

        self.experiments = Experiments(name, config)
        for settings in self.experiments.settings.values():
            for setting in ("repeats", "generated_questions"):
                settings[setting] *= self.ingestion.passes

    @property
    def archives(self) -> list[str]:
        ingestion = self.ingestion
        asked = [] if ingestion.generated else [ingestion.questions]
        generated = self.config["scene_graphs"] == "generated"
        steps = (*([] if generated else [ingestion.scenes]), *asked, ingestion.choices)
        pictures = self.generation.downloads if generated else []
        pretrained = [self.vectors] if self.vector_member else []
        return [path for step in steps for path in step.paths] + pictures + pretrained

    def ingest_job(self, step: Step) -> str:
        content = [self.contents.get(path) for path in step.paths]
        return job(step.function, content=content, **step.settings)


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config = check_config(config)
        self.datasets = {name: Dataset(name, config) for name in related_datasets(config)}
        self.run = {name: self.datasets[name] for name in config["run"]}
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

    def trainers(self, only_used: bool = False) -> list[str]:
        """The datasets that can train a generator for those to run, or that must."""
        sources = ["generated"] if only_used else ["generated", "ground-truth"]
        own = (d for d in self.run.values() if d.config["scene_graphs"] in sources)
        return sorted({d.generation.trainer for d in own if d.config["pictures"]})

    def drawn_from(self, trainer: str) -> list[list[str]]:
        """The detections of each dataset that uses this one's generator and has no questions."""
        users = self.datasets[trainer].generation.users_without_questions
        return [list(self.datasets[user].generation.shards) for user in users]

    def shard(self, wildcards: Any) -> tuple[Step, str | None]:
        """A detection job, and the hash of its pictures."""
        path, of_each = SHARD.format(**wildcards), (d.generation for d in self.datasets.values())
        return next(each.shards[path] for each in of_each if path in each.shards)

    def per_dataset(self, *patterns: str) -> list[str]:
        return [pattern.format(dataset=name) for name in self.run for pattern in patterns]

    def per_run(
        self, pattern: str, only: str | None = None, comparison: str = "accuracy"
    ) -> list[str]:
        return [
            pattern.format(dataset=name, model=model, seed=seed)
            for name in ([only] if only else self.run)
            for model, seed in self.datasets[name].experiments.runs(comparison)
        ]
