"""The published archives: where they are, and what they hold."""

from __future__ import annotations

from typing import NamedTuple

_STANFORD = "https://downloads.cs.stanford.edu/nlp/data/"


class Archive(NamedTuple):
    file: str
    official: str  # the folder's address
    members: dict[str, str]  # the files that are read, by split
    sha256: str | None = None  # of the official copy; mirrors are known to differ


def _by_split(stem: str) -> dict[str, str]:
    return {split: f"{split}_{stem}.json" for split in ("train", "val")}


GQA_SCENES = Archive("sceneGraphs.zip", _STANFORD + "gqa/", _by_split("sceneGraphs"))
GQA_QUESTIONS = Archive(
    "questions1.2.zip",
    _STANFORD + "gqa/",
    _by_split("balanced_questions"),
    "cffe92775624693799d70c15db631d4373e4d09b44153e1757ccf1d5fb3fc623",
)

_GLOVE_SHA256 = {
    "glove.6B": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    "glove.42B.300d": "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
    "glove.840B.300d": "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
}


def glove_archive(name: str) -> Archive:
    """The archive of vectors such as `glove.6B.100d`; all widths of glove.6B share one."""
    stem, member = ("glove.6B", "glove.6B.50d") if name.startswith("glove.6B.") else (name, name)
    return Archive(f"{stem}.zip", _STANFORD, {"vectors": f"{member}.txt"}, _GLOVE_SHA256[stem])
