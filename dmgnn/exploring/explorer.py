"""What the page's controls do. Each gives HTML, in which bad input is one line."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from dmgnn.asking.asker import Asker
from dmgnn.asking.photos import PhotoReader
from dmgnn.asking.results import run_files
from dmgnn.asking.scene import scene_of
from dmgnn.datasets.user_files import graph_tables
from dmgnn.errors import DmgnnError
from dmgnn.exploring.cards import answer_card, message, scene_card
from dmgnn.exploring.library import Library
from dmgnn.exploring.scored import Scored, scored_run
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import BadPicture
from dmgnn.parquet import Row

Arguments = ParamSpec("Arguments")


def _errors_shown(action: Callable[Arguments, str]) -> Callable[Arguments, str]:
    @wraps(action)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        try:
            return action(*arguments, **options)
        except DmgnnError as error:
            return message(str(error), "problem")

    return guarded


class Explorer:
    def __init__(self, asker: Asker, library: Library, scored: Scored | None) -> None:
        self.asker, self.library, self.scored = asker, library, scored
        self.ids = library.ids(scored.image_ids if scored else [])

    def questions_about(self, image_id: str | None) -> dict[str, Row]:
        """The run's, by their text. A graph of the user's may share an id and nothing else."""
        if not (self.scored and image_id) or self.library.is_own(image_id):
            return {}
        return {row["question"]: row for row in self.scored.about(image_id)}

    @_errors_shown
    def show(self, image_id: str | None, photo: str | None, question: str, choices: str) -> str:
        """A photo goes before an id. Without a question, the scene alone."""
        picture: Picture | None
        if photo:
            picture = Picture(Path(photo).stem, Path(photo))
            try:
                row, image_id = self.library.scene_of_photo(picture), None
            except BadPicture as error:  # whose message names Gradio's copy
                raise DmgnnError(str(error).replace(photo, picture.path.name)) from error
        elif image_id := (image_id or "").strip():
            row, picture = self.library.scene(image_id), self.library.pictures.get(image_id)
        else:
            return message("Pick an image" + " or drop a photo" * self.library.reads_photos + ".")
        graph = graph_tables([row])
        if not (question := question.strip()):
            return scene_card(row, scene_of(graph), picture)
        offered = [line for line in choices.splitlines() if line.strip()]
        answer = self.asker.ask_about(graph, question, offered or None)
        truth = self.questions_about(image_id).get(question, {}).get("answer")
        return answer_card(row, picture, question, answer, truth)

    @_errors_shown
    def mistake(self, kind: str, position: int) -> str:
        assert self.scored is not None
        assert self.library.run is not None
        if self.scored.mistakes[kind].is_empty():
            return message("The model made no mistake of this type.")
        asked = self.scored.mistakes[kind].row(position, named=True)
        row, question = self.library.run[asked["image_id"]], asked["question"]
        answer = self.asker.ask_about(graph_tables([row]), question, asked["choices"])
        picture = self.library.pictures.get(asked["image_id"])
        return answer_card(row, picture, question, answer, asked["answer"])


def open_explorer(
    model: Path,
    generator: Path | None,
    device: str,
    scene_graphs: Path | None,
    pictures: list[Path],
) -> Explorer:
    asker, files = Asker(model, device), run_files(model)
    if not (files.scenes or scene_graphs or generator):
        raise DmgnnError(f"{model} lies in no run's results: give --scene-graphs or --generator")
    photos = PhotoReader(generator, device) if generator else None
    library = Library(scene_graphs, files.scenes, pictures, photos)
    return Explorer(asker, library, scored_run(files, asker.needs_choices))
