"""The lists that Neural Motifs writes beside its predictions."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from dmgnn.datasets.json_stream import keyed_records
from dmgnn.errors import DmgnnError
from dmgnn.generation.pictures import image_id_of

PREDICTIONS, INFO = "custom_prediction.json", "custom_data_info.json"
_LISTS = ("idx_to_files", "ind_to_classes", "ind_to_predicates")


class Info(NamedTuple):
    image_ids: list[str]
    names: list[str]
    predicates: list[str]


def read_info(path: Path) -> Info:
    lists = dict(keyed_records(path))
    for name in _LISTS:
        if not isinstance(lists.get(name), list):
            raise DmgnnError(f"{path} lacks the list {name!r}")
    files, names, predicates = (lists[name] for name in _LISTS)
    either_slash = (PureWindowsPath(str(file)) for file in files)
    return Info(list(map(image_id_of, either_slash)), names, predicates)
