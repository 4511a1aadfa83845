"""The output of Scene-Graph-Benchmark's Neural Motifs on a folder of pictures, as scene rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dmgnn.datasets.archives import describe
from dmgnn.datasets.json_stream import keyed_records, listed_records
from dmgnn.datasets.records import converted, optional, tidy
from dmgnn.datasets.sources import GQA_SCENES, VG_SIZES
from dmgnn.datasets.vg_scenes import Size, read_sizes
from dmgnn.datasets.writing import write_scenes
from dmgnn.generation.motifs_info import read_info
from dmgnn.generation.pictures import list_pictures
from dmgnn.generation.pixels import BadPicture, picture_size
from dmgnn.parquet import Row

_SHORT_SIDE, _LONG_SIDE = 600, 1000
_BACKGROUND = 0


def resized(width: float, height: float) -> tuple[int, int]:
    """The size at which the tool saw a picture, rounded as it rounds."""
    short, long = sorted((width, height))
    side = (
        _SHORT_SIDE
        if long / short * _SHORT_SIDE <= _LONG_SIDE
        else round(_LONG_SIDE * short / long)
    )
    other = int(side * long / short)
    return (side, other) if width < height else (other, side)


def _at(listed: list[Any], position: Any, kind: str) -> Any:
    if type(position) is not int or not 0 <= position < len(listed):
        raise ValueError(f"there is no {kind} number {position!r}")
    return listed[position]


@dataclass
class MotifsReader:
    sizes: dict[str, Size]
    objects: int  # the most that are kept
    relations: int
    repairs: Counter[str] = field(default_factory=Counter)

    def rows(self, predictions: Path, info: Path) -> Iterator[Row]:
        image_ids, names, predicates = read_info(info)

        def scene(position: str, record: Any) -> Row:
            return self._scene(_at(image_ids, int(position), "file"), record, names, predicates)

        return converted(keyed_records(predictions), f"{predictions}: picture", "Motifs", scene)

    def _scene(self, image_id: str, record: Any, names: list[str], predicates: list[str]) -> Row:
        width, height = self.sizes.get(image_id, (None, None))
        across = down = 1.0
        if width and height:
            seen_width, seen_height = resized(width, height)
            across, down = width / seen_width, height / seen_height
        else:
            self.repairs["graphs without a size, whose boxes are not rescaled"] += 1
        found = list(zip(record["bbox"], record["bbox_labels"], record["bbox_scores"], strict=True))
        real = (at for at, (_, name, _) in enumerate(found) if name != _BACKGROUND)
        best = sorted(real, key=lambda at: -found[at][2])[: self.objects]
        kept = {at: position for position, at in enumerate(best)}
        objects = []
        for at in kept:
            (left, top, right, bottom), name, _ = found[at]
            objects.append(
                {"id": str(at), "name": tidy(_at(names, name, "class")), "attributes": []}
                | {"x": left * across, "y": top * down}
                | {"w": (right - left) * across, "h": (bottom - top) * down}
            )
        pairs = zip(record["rel_pairs"], record["rel_labels"], record["rel_scores"], strict=True)
        triples = sorted(
            (-score * found[subject][2] * found[target][2], kept[subject], kept[target], predicate)
            for (subject, target), predicate, score in pairs
            if subject in kept and target in kept and subject != target and predicate != _BACKGROUND
        )
        relations = [
            {"subject": subject, "predicate": tidy(_at(predicates, at, "predicate")), "object": end}
            for _, subject, end, at in triples[: self.relations]
        ]
        size = {"width": width, "height": height}
        return {"image_id": image_id, **size, "objects": objects, "relations": relations}


def _sizes(vg_sizes: Path | None, gqa_scenes: Path | None, pictures: list[str]) -> dict[str, Size]:
    sizes: dict[str, Size] = {}
    if vg_sizes:
        (member,) = VG_SIZES.members.values()
        sizes = read_sizes(listed_records(vg_sizes, member, "image_id"), describe(vg_sizes, member))
    if gqa_scenes:
        for member in GQA_SCENES.members.values():
            for image_id, record in keyed_records(gqa_scenes, member):
                width, height = (optional(float, record.get(n)) for n in ("width", "height"))
                sizes[image_id.strip()] = width, height
    for source in reversed(pictures):
        for picture in list_pictures([Path(source)]):
            try:
                sizes[picture.image_id] = picture_size(picture)
            except BadPicture:  # its graph is counted as one without a size
                continue
    return sizes


def ingest_scenes(
    predictions: list[Path],
    infos: list[Path],
    pictures: list[str],
    objects: int,
    relations: int,
    table: Path,
    report: Path,
    vg_sizes: Path | None = None,
    gqa_scenes: Path | None = None,
    **_: list[Path],  # the downloads among `pictures`
) -> None:
    """Sizes come from the pictures, or else from the dataset's own file."""
    reader = MotifsReader(_sizes(vg_sizes, gqa_scenes, pictures), objects, relations)
    rows = (row for pair in zip(predictions, infos, strict=True) for row in reader.rows(*pair))
    write_scenes(table, report, rows, predictions, reader.repairs)
