"""`dmgnn ask`"""

from __future__ import annotations

import json
from pathlib import Path

import dmgnn
from dmgnn.asking.collection import SceneCollection
from dmgnn.asking.inputs import checked_question, scene_in_file
from dmgnn.asking.results import run_files
from dmgnn.asking.startup import starting
from dmgnn.datasets.user_files import graph_tables
from dmgnn.errors import DmgnnError
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import picture_size
from dmgnn.parquet import Row


def _scene_of_photo(image: Path, generator: Path, device: str) -> Row:
    if not image.is_file():
        raise DmgnnError(f"there is no picture {image}")
    picture_size(picture := Picture(image.stem, image))  # refused before the detector loads
    from dmgnn.asking.photos import PhotoReader

    return PhotoReader(generator, device).scene(picture)


def _scene_in_run(model: Path, image_id: str | None) -> Row:
    if (path := run_files(model).scenes) is None:
        raise DmgnnError(f"{model} lies in no run's results: give --scene-graphs or --image")
    scenes = SceneCollection.of_run(path)
    if image_id is None:
        first = next(iter(scenes.positions))
        raise DmgnnError(f"give --scene-graphs, --image, or an --image-id such as {first!r}")
    return scenes[image_id.strip()]


@starting()
def run(
    question: str,
    model: Path,
    generator: Path | None,
    device: str,
    scene_graphs: Path | None,
    image: Path | None,
    image_id: str | None,
    choices: list[str] | None,
    top: int,
    as_json: bool,
) -> None:
    checked_question(question)
    if (image is None) != (generator is None):
        raise DmgnnError("--image and --generator go together")
    if image and generator:
        if image_id is not None:
            raise DmgnnError("--image-id picks from a file of graphs, and --image needs none")
        scene = _scene_of_photo(image, generator, device)
    elif scene_graphs:
        scene = scene_in_file(scene_graphs, image_id)
    else:
        scene = _scene_in_run(model, image_id)
    answer = dmgnn.load(model, device).ask_about(graph_tables([scene]), question, choices, top)
    print(json.dumps(answer.as_dict(), indent=2, ensure_ascii=False) if as_json else answer)
