"""A dataset's summary. A user's own files are ingested for it, into a scratch folder."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from dmgnn.datasets.generated import ingest as generated
from dmgnn.datasets.own import ingest
from dmgnn.datasets.own.check import check_dataset, checked_graphs
from dmgnn.datasets.sources import glove_archive
from dmgnn.datasets.split import image_roles
from dmgnn.datasets.summary import graph_summary, question_summary
from dmgnn.datasets.writing import write_scenes
from dmgnn.errors import DmgnnError
from dmgnn.files import read_json
from dmgnn.parquet import read_table, write_table
from dmgnn.pipeline.generation import related_datasets
from dmgnn.pipeline.ingestion import check_keys
from dmgnn.pipeline.locator import Locator
from dmgnn.pipeline.own_files import OwnFiles
from dmgnn.settings import ModelSettings
from dmgnn.vectors.embeddings import build_embeddings

_MISSING_LISTED = 8


def _report(table: Path) -> Path:
    return table.with_suffix(".json")


class Inspection:
    def __init__(
        self, name: str, config: dict[str, Any], scratch: Path, vectors: Path | None
    ) -> None:
        for each in related_datasets(config):
            check_keys(each, config["datasets"][each])
        self._config, self._scratch = config["datasets"][name], scratch / name
        self._locator = Locator(name, Path(config["downloads"]).expanduser())
        self.obstacle: DmgnnError | None = None  # to training, though the files are sound
        self._notes: dict[str, str] = {}
        is_own = self._config["format"] == "own"
        predicted = self._config["scene_graphs"] != "ground-truth"
        folder = self._scratch if is_own else Path("results", name, "data")
        self._tables = [folder / f"{table}.parquet" for table in ("scenes", "questions", "images")]
        if is_own:
            self._ingest(OwnFiles(name, self._config, self._locator))
        elif not all(path.is_file() for path in self._tables):
            raise DmgnnError(
                f"{folder} lacks its tables; "
                "make them with `dmgnn run ingest --cores all` and the same --configfile"
            )

        scenes, questions, images = self._tables
        of_graphs, of_questions = (read_json(_report(table)) for table in (scenes, questions))
        listed = self._config["settings"].get("answers", ModelSettings.answers)
        asked = question_summary(
            questions, images, listed if isinstance(listed, int) else max(listed)
        )
        shared = "images shared between splits"
        self.sections: dict[str, Any] = {
            "Graphs": self._notes.pop("graphs", None) or graph_summary(scenes),
            "Questions": self._notes | asked | {shared: of_questions.get(shared, asked[shared])},
            "Word vectors": self._coverage(vectors),
            "Repairs to graphs": of_graphs["repairs"],
            "Repairs to questions": of_questions.get("repairs", {}),
        }
        if is_own and self._config["questions"] == "generated" and predicted:
            later = "not known until the graphs are made"
            self.sections |= {"Questions": later, "Word vectors": later}

    def _ingest(self, own: OwnFiles) -> None:
        (scenes, questions, images), holdout = self._tables, self._config["holdout"]
        asked = own.read_questions()
        if own.graphs:
            ingest.ingest_scenes(list(map(Path, own.graphs)), scenes, _report(scenes))
            known, origin = read_table(scenes, ["image_id"])[0].to_pylist(), ", ".join(own.graphs)
        else:
            predicted, origin = own.predicted_images()
            if predicted is None and not asked:
                raise DmgnnError("there is nothing to inspect before the pictures are downloaded")
            known = list(predicted or (asked.reader.image_ids if asked else ()))
            blanks = ({"image_id": each, "objects": [], "relations": []} for each in known)
            write_scenes(scenes, _report(scenes), blanks, [], Counter())
            self._notes["graphs"] = f"{self._config['scene_graphs']}, for {len(known):,} images"
        if asked:
            asked.reader.require_images(set(known), origin)
            ingest.write_questions(asked, questions, _report(questions))
            self._notes["splits"] = asked.description
        else:
            generated.ingest_questions(scenes, questions, _report(questions), holdout)
            self._notes["source"] = "generated from the graphs"
        columns = ["image_id", "split"]
        graphs, about = (pl.DataFrame(read_table(table, columns)) for table in (scenes, questions))
        write_table(images, "images", image_roles(graphs, about, holdout).to_arrow())
        try:
            if self._config["pictures"]:
                checked_graphs(list(map(Path, own.graphs)), needs_sizes=True)
            check_dataset(set(known), origin, asked, holdout)
        except DmgnnError as error:
            self.obstacle = error

    def _coverage(self, vectors: Path | None) -> dict[str, Any] | str:
        """Of the training text."""
        chosen = self._config["vectors"]
        if not vectors:
            if chosen["name"] == "fitted":
                return "fitted on the training text"
            path = self._locator.locate(glove_archive(chosen["name"]), chosen["source"])
            vectors = Path(self._locator.downloads.get(path, {}).get("kept", path))
            if not vectors.is_file():
                return "not downloaded yet; run `dmgnn run download`, or give --vectors"
        member = f"{chosen['name']}.txt" if vectors.suffix.lower() == ".zip" else None
        table, report = self._scratch / "embeddings.parquet", self._scratch / "coverage.json"
        scenes, questions, images = self._tables
        build_embeddings(vectors, member, 1, scenes, questions, images, table, report)
        return {
            f"{kind} words": {
                "covered": found["percent_of_text_covered"],
                "distinct": found["words"],
                "without a vector": found["commonest_missing"][:_MISSING_LISTED],
            }
            for kind, found in read_json(report)["coverage"].items()
        }
