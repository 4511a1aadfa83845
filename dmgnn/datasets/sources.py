"""The published archives: where they are, and what they hold."""

from __future__ import annotations

from typing import NamedTuple

_STANFORD = "https://downloads.cs.stanford.edu/nlp/data/"
_WASHINGTON = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset/"


class Archive(NamedTuple):
    file: str
    official: str  # the folder's address
    members: dict[str, str]  # the files that it must hold, by split; none for text or pictures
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
GQA_CHOICES = Archive("eval.zip", _STANFORD + "gqa/", {"val": "val_choices.json"})


def gqa_question_members(split: str) -> tuple[str, str]:
    """The file of a split's scored questions, and that of all of them. A submission has one."""
    every = f"{split}_all_questions.json"
    return every if split == "submission" else f"{split}_balanced_questions.json", every


def _genome(stem: str, sha256: str | None = None) -> Archive:
    return Archive(f"{stem}.json.zip", _WASHINGTON, {"all": f"{stem}.json"}, sha256)


VG_SCENES = _genome("scene_graphs")
VG_QUESTIONS = _genome("question_answers")
VG_ATTRIBUTES = _genome("attributes")
VG_SIZES = _genome("image_data", "b87a94918cb2ff4d952cf1dfeca0b9cf6cd6fd204c2f8704645653be1163681a")
VG_ALIASES = tuple(
    Archive(f"{kind}_alias.txt", _WASHINGTON, {}, sha256)
    for kind, sha256 in [
        ("object", "0c8e059fc31eeebfd98231f5789892da8ae33bfa00434c70aee969dc6eaa853b"),
        ("relationship", "15f7f64802c95c5bf5b5690457566b1b19ee64eac7a94d8b8cbb3a4378f2ec7c"),
    ]
)
V7W_QUESTIONS = Archive(
    "dataset_v7w_telling.zip",
    "https://ai.stanford.edu/~yukez/papers/resources/",
    {"all": "dataset_v7w_telling.json"},
)

_VG_PICTURES = "https://cs.stanford.edu/people/rak248/VG_100K_2/"
GQA_PICTURES = [
    Archive(
        "images.zip",
        _STANFORD + "gqa/",
        {},
        "02ce5c49c793accd5305356de9c39a50f80a7aaac193b0203de30dbbc65bde62",
    )
]
VG_PICTURES = [
    Archive(file, _VG_PICTURES, {}, sha256)
    for file, sha256 in [
        ("images.zip", "51c682d2721f880150720bb416e0346a4c787e4c55d7f80dfd1bd3f73ba81646"),
        ("images2.zip", "99da1a0ddf87011319ff3b05cf9176ffee2731cc3c52951162d9ef0d68e3cfb5"),
    ]
]

_GLOVE_SHA256 = {
    "glove.6B": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    "glove.42B.300d": "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
    "glove.840B.300d": "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
}


def glove_archive(name: str) -> Archive:
    """The archive of vectors such as `glove.6B.100d`; all widths of glove.6B share one."""
    stem, member = ("glove.6B", "glove.6B.50d") if name.startswith("glove.6B.") else (name, name)
    return Archive(f"{stem}.zip", _STANFORD, {"vectors": f"{member}.txt"}, _GLOVE_SHA256[stem])
