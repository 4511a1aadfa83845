"""Plans predicted graphs: from Motifs' files, or from pictures through a generator."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from dmgnn.datasets import sources
from dmgnn.errors import DmgnnError
from dmgnn.files import digest
from dmgnn.generation.motifs_info import INFO, PREDICTIONS
from dmgnn.generation.pictures import list_pictures
from dmgnn.generation.shards import shard_count, shard_of
from dmgnn.pipeline.config import SCHEMA, unknown
from dmgnn.pipeline.locator import Locator, is_download
from dmgnn.pipeline.step import Step

DETECTOR = "resources/detectors/{detector}"
SHARD = "resources/detections/{source}/{shard}.parquet"
GENERATOR = "results/{dataset}/generator"
_GENERATOR_KEYS = SCHEMA["$defs"]["dataset"]["properties"]["generator"]["properties"]
_DEFAULT_GENERATOR = {key: about["default"] for key, about in _GENERATOR_KEYS.items()}
_DOWNLOAD_SHARDS = 128  # an archive that is yet to come cannot be counted
_MOTIFS_FILES = {"predictions": PREDICTIONS, "infos": INFO}


def _trainer_of(name: str, datasets: dict[str, Any]) -> str | None:
    """The dataset whose generator makes this one's graphs."""
    own, place = datasets[name], f"config.datasets.{name}"
    if own["scene_graphs"] != "generated":
        return None
    trainer: str | None = own.get("generator_from")
    if not trainer:
        raise DmgnnError(f"{place}: generated graphs need `generator_from`, the name of a dataset")
    if trainer not in datasets:
        raise DmgnnError(f"{place}.generator_from: {unknown('dataset', trainer, datasets)}")
    if datasets[trainer]["scene_graphs"] != "ground-truth":
        raise DmgnnError(f"{place}.generator_from: {trainer} has no ground-truth graphs to learn")
    if own["generator"] != _DEFAULT_GENERATOR:
        raise DmgnnError(f"{place}.generator: set it on {trainer}, which trains the generator")
    for each in (name, trainer):
        if not datasets[each]["pictures"]:
            raise DmgnnError(f"config.datasets.{each}: generating graphs needs its `pictures`")
    return trainer


def _users_of(trainer: str, datasets: dict[str, Any]) -> list[str]:
    return sorted(name for name in datasets if _trainer_of(name, datasets) == trainer)


def related_datasets(config: dict[str, Any]) -> list[str]:
    """Those to run, those that train their generators, and all that use any of these generators."""
    datasets = config["datasets"]
    for name in config["run"]:
        if name not in datasets:
            raise DmgnnError(f"config.run: {unknown('dataset', name, datasets)}")
    trainers = [_trainer_of(name, datasets) or name for name in config["run"]]
    users = [user for trainer in trainers for user in _users_of(trainer, datasets)]
    return list(dict.fromkeys([*config["run"], *trainers, *users]))


def _stamps(*files: Path) -> str:
    """For files too large to hash at each start."""
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


class Generation:
    def __init__(self, name: str, datasets: dict[str, Any], locator: Locator) -> None:
        self._name, self._config, self._locator = name, datasets[name], locator
        self.trainer = _trainer_of(name, datasets) or name
        self.settings = datasets[self.trainer]["generator"]
        # The datasets that use this one's generator: it must not learn from what they report on.
        users = _users_of(name, datasets)
        self.users_with_questions = [u for u in users if datasets[u]["questions"] == "given"]
        self.users_without_questions = sorted({*users} - {*self.users_with_questions})
        self.downloads: list[str] = []
        self._pictures = [path for each in self._config["pictures"] for path in self._located(each)]

        local = Path(self.settings["detector"]).expanduser()
        is_local = local.is_dir()
        self.detector_source = str(local) if is_local else self.settings["detector"]
        self.detector_content = _stamps(*sorted(local.glob("[!.]*"))) if is_local else None
        self.detector_key = digest(self.detector_source)
        self.detector = DETECTOR.format(detector=self.detector_key)

    def _located(self, source: str) -> list[str]:
        if not is_download(source):
            return [str(Path(source).expanduser())]
        archives = sources.GQA_PICTURES if self._config["format"] == "gqa" else sources.VG_PICTURES
        paths = [self._locator.locate(archive, source) for archive in archives]
        self.downloads += paths
        return paths

    def _contents(self, source: str) -> list[str | None]:
        """Of each shard. A download stands for its own content."""
        if source in self.downloads:
            return [None] * _DOWNLOAD_SHARDS
        pictures, stamps = list_pictures([Path(source)]), defaultdict(list)
        count = shard_count(len(pictures))
        for picture in pictures:
            stamps[shard_of(picture.image_id, count)].append((picture.image_id, picture.stamp))
        return [digest(stamps[shard]) for shard in range(count)]

    @cached_property
    def shards(self) -> dict[str, tuple[Step, str | None]]:
        """Each detection job and its pictures' hash, by its path. Datasets share equal ones."""
        found = {}
        how = {name: self.settings[name] for name in ("side", "precision", "device")}
        for source in self._pictures:
            contents, key = self._contents(source), digest([source, self.detector_key, how])
            files = {"detector": self.detector, "download": source in self.downloads and [source]}
            for shard, content in enumerate(contents):
                which = {"source": source, "shard": shard, "shards": len(contents)}
                step = Step.of("dmgnn.generation.detections:detect_shard", files, **which, **how)
                found[SHARD.format(source=key, shard=shard)] = step, content
        return found

    @property
    def scenes(self) -> Step | None:
        """None for ground truth."""
        if self._config["scene_graphs"] == "motifs":
            return self._motifs_scenes()
        if self._config["scene_graphs"] == "generated":
            generator = GENERATOR.format(dataset=self.trainer)
            files = {"generator": generator, "detections": list(self.shards)}
            return Step.of("dmgnn.generation.ingest:ingest_scenes", files)
        return None

    def _motifs_scenes(self) -> Step:
        config, locator = self._config, self._locator
        pruning = dict(config["motifs"])
        folders = [Path(folder).expanduser() for folder in pruning.pop("folders")]
        if not folders:
            raise DmgnnError(f"config.datasets.{self._name}.motifs.folders: name at least one")
        files: dict[str, Any] = {"downloads": self.downloads}
        for argument, file in _MOTIFS_FILES.items():
            files[argument] = [locator.existing(folder / file, _stamps) for folder in folders]
        source = config.get("graph_source", config["source"])
        if not self._pictures and config["format"] == "gqa":
            files["gqa_scenes"] = locator.locate(sources.GQA_SCENES, source)
        elif not self._pictures and config["format"] in ("vg", "v7w"):
            files["vg_sizes"] = locator.locate(sources.VG_SIZES, source)
        # The pictures are no inputs, so their hash rides on that of the last file.
        locator.contents[files["infos"][-1]] += digest(list(map(self._contents, self._pictures)))
        function = "dmgnn.generation.motifs_output:ingest_scenes"
        return Step.of(function, files, pictures=self._pictures, **pruning)
