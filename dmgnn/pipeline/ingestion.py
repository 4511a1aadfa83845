"""Which function ingests a dataset's graphs, questions and choices, and from which files."""

from __future__ import annotations

import math
from typing import Any

from dmgnn.datasets import sources
from dmgnn.errors import DmgnnError
from dmgnn.pipeline.config import SCHEMA
from dmgnn.pipeline.locator import Locator
from dmgnn.pipeline.own_files import OwnFiles
from dmgnn.pipeline.step import Step

_GQA_JOBS, _VG_JOBS = "dmgnn.datasets.ingest:", "dmgnn.datasets.ingest_vg:"
_OWN_JOBS = "dmgnn.datasets.own.ingest:"
# The keys that only some formats read.
_FORMATS_OF = {
    "source": ["gqa", "demo", "vg", "v7w"],
    "graph_files": ["own"],
    "question_files": ["own"],
    "epoch_images": ["own"],
    "questions": ["gqa", "vg", "own"],
    "report": ["gqa"],
    "report_graphs": ["gqa"],
    "choices": ["gqa"],
    "all_questions": ["gqa"],
    "aliases": ["vg", "v7w"],
    "graph_source": ["gqa", "vg", "v7w"],
    "extra_questions": ["gqa", "demo", "vg"],
}


def check_keys(name: str, config: dict[str, Any]) -> None:
    place = f"config.datasets.{name}"
    for key, formats in _FORMATS_OF.items():
        default = SCHEMA["$defs"]["dataset"]["properties"][key].get("default")
        if config.get(key) != default and config["format"] not in formats:
            raise DmgnnError(f"{place}.{key}: format {config['format']} does not take it")
    for key in ("choices", "all_questions", "extra_questions", "question_files"):
        if config.get(key) and config["questions"] == "generated":
            raise DmgnnError(f"{place}.{key}: generated questions do not go with it")
    own_graphs = config["scene_graphs"] == "ground-truth"
    if config["format"] == "demo" and not own_graphs:
        raise DmgnnError(f"{place}.scene_graphs: format demo does not take it")
    if "report_graphs" in config and not own_graphs:
        raise DmgnnError(f"{place}.report_graphs: it goes only with ground-truth graphs")
    if config["report"] != "val" and "report_graphs" not in config and own_graphs:
        raise DmgnnError(
            f"{place}: GQA withholds the scene graphs of {config['report']}, and DM-GNN "
            "answers from a graph. Generate graphs for its images (config/gqa-testdev.yaml "
            "does), set `report_graphs` to a file of them in GQA's layout, or set "
            "`report: val`, whose graphs are published"
        )


class Ingestion:
    """Graphs and questions are planned apart, and meet only in the roles of the images."""

    def __init__(
        self, name: str, config: dict[str, Any], locator: Locator, predicted: Step | None = None
    ) -> None:
        """`predicted` makes the graphs, where they are not the ground truth."""
        self._name, self._config, self._locator = name, config, locator
        check_keys(name, config)
        self._graph_source = config.get("graph_source", config["source"])
        from_vg = config["format"] in ("vg", "v7w")
        self.reported: str = "test" if from_vg else config["report"]
        self.generated = config["questions"] == "generated"
        self.passes = 1  # over the training images in an epoch
        if config["format"] == "own":
            self.scenes, self.questions = self._own(predicted)
        else:
            self.scenes = predicted or (self._vg_scenes() if from_vg else self._gqa_scenes())
            drawn = {"holdout": config["holdout"]} if predicted else {}
            given = self._vg_questions if from_vg else self._gqa_questions
            self.questions = self._generated_questions(**drawn) if self.generated else given()
        self.choices = self._choices()

    def _generated_questions(self, **settings: Any) -> Step:
        scenes = {"scenes": f"results/{self._name}/data/scenes.parquet"}
        return Step.of("dmgnn.datasets.generated.ingest:ingest_questions", scenes, **settings)

    def _own(self, predicted: Step | None) -> tuple[Step, Step]:
        own, holdout = OwnFiles(self._name, self._config, self._locator), self._config["holdout"]
        self.reported, training_size = own.check()
        if training_size:
            self.passes = math.ceil(self._config["epoch_images"] / training_size)
        scenes = predicted or Step.of(_OWN_JOBS + "ingest_scenes", {"files": own.graphs})
        if self.generated:
            return scenes, self._generated_questions(holdout=holdout)
        function, files = _OWN_JOBS + "ingest_questions", {"files": own.questions}
        return scenes, Step.of(function, files, splits=own.splits, holdout=holdout)

    def _gqa_archive(self, archive: sources.Archive, source: str) -> str:
        if self._config["format"] == "demo":
            return f"results/{self._name}/source/{archive.file}"
        return self._locator.locate(archive, source)

    def _gqa_scenes(self) -> Step:
        members, given = dict(sources.GQA_SCENES.members), self._config.get("report_graphs")
        # A submission also asks about val's images. No other split mixes two sources of graphs.
        if given and self.reported != "submission":
            del members["val"]
        files = {
            "archive": self._gqa_archive(sources.GQA_SCENES, self._graph_source),
            "reported": given and self._locator.existing(given),
        }
        return Step.of(_GQA_JOBS + "ingest_scenes", files, members=members)

    def _gqa_questions(self) -> Step:
        scored, every = sources.gqa_question_members(self.reported)
        own = {"extra": None, "members": sources.GQA_QUESTIONS.members | {"val": scored}}
        unbalanced = {"all": every} if self._config["all_questions"] and every != scored else {}
        archive = self._gqa_archive(sources.GQA_QUESTIONS, self._config["source"])
        archives, sets = self._extra_questions()
        files = {"archives": [archive, *archives]}
        return Step.of(_GQA_JOBS + "ingest_questions", files, sets=[own | unbalanced, *sets])

    def _extra_questions(self) -> tuple[list[str], list[dict[str, Any]]]:
        entries = self._config["extra_questions"]
        splits = ("train", "val") if self.reported == "val" else ("train",)
        return [self._locator.existing(entry["archive"]) for entry in entries.values()], [
            {"extra": extra, "members": {split: entry[split] for split in splits if split in entry}}
            for extra, entry in entries.items()
        ]

    def _choices(self) -> Step:
        archive = None
        if self._config["choices"] and self.reported == "val":  # GQA has them for no later split
            archive = self._locator.locate_optional(sources.GQA_CHOICES, self._config["source"])
        member = sources.GQA_CHOICES.members["val"]
        return Step.of(_GQA_JOBS + "ingest_choices", {"archive": archive}, member=member)

    def _vg_scenes(self) -> Step:
        locator, source = self._locator, self._graph_source
        aliases = sources.VG_ALIASES if self._config["aliases"] else ()
        files = {
            "archive": locator.locate(sources.VG_SCENES, source),
            "sizes": locator.locate(sources.VG_SIZES, source),
            "attributes": locator.locate_optional(sources.VG_ATTRIBUTES, source),
            "aliases": [locator.locate(each, source) for each in aliases],
        }
        return Step.of(_VG_JOBS + "ingest_scenes", files)

    def _vg_questions(self) -> Step:
        layout = self._config["format"]
        own = sources.VG_QUESTIONS if layout == "vg" else sources.V7W_QUESTIONS
        archives, sets = self._extra_questions()
        files = {"archive": self._locator.locate(own, self._config["source"]), "archives": archives}
        return Step.of(_VG_JOBS + "ingest_questions", files, layout=layout, sets=sets)
