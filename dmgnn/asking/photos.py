"""Scene graphs of single photos, from a generator that stays loaded."""

from __future__ import annotations

from pathlib import Path
from threading import Lock

from dmgnn.devices import choose_device
from dmgnn.generation.generator import Generator
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import read_picture
from dmgnn.parquet import Row


class PhotoReader:
    def __init__(self, folder: Path, device: str) -> None:
        self._generator = Generator.load(folder)
        self._detector = self._generator.detector(folder, choose_device(device))
        self._one_at_a_time = Lock()  # the detector keeps its last feature maps

    def scene(self, picture: Picture) -> Row:
        read_picture(picture, 1)  # raises, where the detector would skip it with a warning
        with self._one_at_a_time:
            (scene,) = self._generator.scenes(self._detector.detect([picture]))
        return scene
