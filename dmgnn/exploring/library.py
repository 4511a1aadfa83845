"""The images that the page offers: their graphs and their pictures."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from dmgnn.asking.collection import SceneCollection
from dmgnn.asking.photos import PhotoReader
from dmgnn.errors import DmgnnError
from dmgnn.generation.pictures import Picture, list_pictures
from dmgnn.parquet import Row


class Library:
    """An id means the graph in the user's file, else the run's, else one made of its picture."""

    def __init__(
        self,
        scene_graphs: Path | None,
        run_scenes: Path | None,
        pictures: list[Path],
        photos: PhotoReader | None,
    ) -> None:
        self._own = SceneCollection.of_file(scene_graphs) if scene_graphs else None
        self.run = SceneCollection.of_run(run_scenes) if run_scenes else None
        self.pictures = {picture.image_id: picture for picture in list_pictures(pictures)}
        self._photos = photos
        self.scene_of_photo = lru_cache(64)(self._scene_of_photo)  # for the next question on it

    @property
    def reads_photos(self) -> bool:
        return self._photos is not None

    def ids(self, reported: list[str]) -> list[str]:
        """The likeliest to be wanted come first: the user's, those with a picture, unseen ones."""
        own, run = (list(each.positions) if each else [] for each in (self._own, self.run))
        known = {*own, *run}
        pictured = [key for key in self.pictures if key in known or self.reads_photos]
        both = [key for key in reported if key in self.pictures]
        return list(dict.fromkeys([*own, *both, *pictured, *reported, *run]))

    def is_own(self, image_id: str) -> bool:
        return self._own is not None and image_id in self._own.positions

    def scene(self, image_id: str) -> Row:
        for scenes in (self._own, self.run):
            if scenes and image_id in scenes.positions:
                return scenes[image_id]
        if self.reads_photos and image_id in self.pictures:
            return self.scene_of_photo(self.pictures[image_id])
        raise DmgnnError(f"there is no graph of image {image_id!r}")

    def _scene_of_photo(self, picture: Picture) -> Row:
        assert self._photos is not None
        return self._photos.scene(picture)
