"""A trained generator: its folder, and the scene graphs that it makes of regions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from dmgnn.errors import DmgnnError
from dmgnn.files import read_json, replacing, write_json
from dmgnn.generation.annotations import Graph, Labels
from dmgnn.generation.boxes import SAME_PLACE, distinct, overlaps
from dmgnn.generation.detector import NO_CLASS, Detector, Regions
from dmgnn.generation.frequencies import Frequencies, probabilities
from dmgnn.generation.heads import LOOK_WIDTH, Heads, RegionBatch
from dmgnn.generation.motifs import Batch, Motifs, Objects
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.parquet import Row

FORMAT_VERSION = 1
DETECTOR = "detector"  # the folder inside

# The least probability that is stated. Annotators leave most true things out, so these are low.
_LIKELY = {"object": 0.25, "attribute": 0.2, "side": 0.5, "predicate": 0.1}
_ATTRIBUTES_PER_OBJECT = 2
_SAME_NAME_OVERLAP = 0.4
_PICTURES_PER_BATCH = 16


class Found(NamedTuple):
    objects: Objects
    scores: Tensor  # that it is an object, and has that name
    attributes: Tensor  # [objects, attributes], probabilities


class Pairs(NamedTuple):
    ends: Tensor  # [pairs, 2]: subject, object
    probabilities: Tensor  # [pairs, predicates]


@dataclass(frozen=True)
class Generator:
    settings: dict[str, Any]  # the config's `generator`
    labels: Labels
    heads: Heads
    motifs: Motifs
    frequencies: Frequencies

    def save(self, folder: Path) -> None:
        parts = nn.ModuleDict({n: getattr(self, n) for n in ("heads", "motifs", "frequencies")})
        with replacing(folder / "weights.safetensors") as draft:
            draft.write_bytes(save({k: v.clone() for k, v in parts.state_dict().items()}))
        write_json(folder / "labels.json", self.labels._asdict(), indent=None)
        # Last, so that a folder with this file is whole.
        description = {"format_version": FORMAT_VERSION, "settings": self.settings}
        write_json(folder / "generator.json", description)

    @classmethod
    def load(cls, folder: Path) -> Generator:
        try:
            description = read_json(folder / "generator.json")
            if description["format_version"] != FORMAT_VERSION:
                raise DmgnnError(
                    f"{folder} has format version {description['format_version']}, "
                    f"and this dmgnn reads {FORMAT_VERSION}"
                )
            settings, labels = description["settings"], Labels(**read_json(folder / "labels.json"))
            parts: dict[str, dict[str, Tensor]] = {}
            for key, value in load_file(folder / "weights.safetensors").items():
                part, _, name = key.partition(".")
                parts.setdefault(part, {})[name] = value
            names, classes = parts["heads"]["name_vectors"], parts["heads"]["class_vectors"]
            heads = Heads(names, classes, len(labels.attributes), len(parts["heads"]["mean"]))
            motifs = Motifs(names, len(labels.predicates), LOOK_WIDTH * settings["visual"])
            heads.load_state_dict(parts["heads"])
            motifs.load_state_dict(parts["motifs"])
            frequencies = Frequencies(**parts["frequencies"])
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            cause = " ".join(str(error).split())
            raise DmgnnError(f"{folder} is not a whole generator folder: {cause}") from error
        return cls(settings, labels, heads.eval(), motifs.eval(), frequencies)

    def detector(self, folder: Path, device: torch.device) -> Detector:
        """The one that was saved with it in `folder`."""
        settings = self.settings
        return Detector(folder / DETECTOR, settings["side"], settings["precision"], device)

    @torch.no_grad()
    def given_objects(self, graph: Graph, regions: Regions | None) -> Objects:
        """A graph's own objects, each with the look of the region in its place, if there is one."""
        looks = torch.zeros(len(graph.names), LOOK_WIDTH * self.settings["visual"])
        if regions and self.settings["visual"]:
            overlap, nearest = overlaps(graph.boxes, regions.boxes).max(1)
            looks = self.heads.looks(RegionBatch.of([regions]).take(nearest))
            looks = looks * (overlap >= SAME_PLACE)[:, None]
        return Objects(graph.names, graph.boxes, looks)

    @torch.no_grad()
    def find_objects(self, regions: Regions) -> Found:
        """At least one."""
        batch = RegionBatch.of([regions])
        looks = self.heads.looks(batch)
        is_object = self.heads.object_logits(batch, looks).sigmoid()
        sureness, names = self.heads.name_logits(batch, looks).softmax(1).max(1)
        scores = is_object * sureness
        likely = (is_object >= is_object.max().clamp(max=_LIKELY["object"])).nonzero()[:, 0]
        same_name, band = names[likely, None] == names[likely], batch.classes[likely] == NO_CLASS
        # One sky is enough, however little its bands overlap.
        limits = torch.where(band[:, None] | band, -1.0, _SAME_NAME_OVERLAP).where(same_name, 1.0)
        limit = self.settings["objects"]
        kept = likely[distinct(batch.boxes[likely], scores[likely], limits, limit)]
        attributes = self.heads.attribute_logits(looks[kept], names[kept]).sigmoid()
        used = looks if self.settings["visual"] else looks[:, :0]
        objects = Objects(names[kept], batch.boxes[kept], used[kept])
        return Found(objects, scores[kept], attributes)

    @torch.no_grad()
    def relate(
        self, pictures: list[Objects], network: bool = True, balanced: bool = True
    ) -> list[Pairs]:
        """Every ordered pair of each picture's objects. Without the `network`, this is FREQ."""
        batch = Batch.of(pictures)
        pairs = batch.all_pairs().nonzero()
        logits = self.frequencies(*batch.names_of(pairs))
        chances = probabilities(self.motifs(batch, pairs, logits) if network else logits)
        if balanced:
            chances = self.frequencies.balanced(chances)
        counts = (batch.lengths * (batch.lengths - 1)).tolist()
        parts = zip(pairs[:, 1:].split(counts), chances.split(counts), strict=True)
        return [Pairs(*part) for part in parts]

    def scenes(self, pictures: Iterable[Regions]) -> Iterator[Row]:
        """Rows of the scene table."""
        remaining = iter(pictures)
        while batch := list(islice(remaining, _PICTURES_PER_BATCH)):
            found = list(map(self.find_objects, batch))
            related = self.relate([each.objects for each in found])
            for regions, own, pairs in zip(batch, found, related, strict=True):
                yield {
                    "image_id": regions.image_id,
                    "width": regions.size[0],
                    "height": regions.size[1],
                    "objects": self._object_rows(own, regions.size),
                    "relations": self._relation_rows(pairs),
                }

    def _object_rows(self, found: Found, size: tuple[int, int]) -> list[Row]:
        corners = (found.objects.boxes * torch.tensor(2 * size)).round().long().tolist()
        best = found.attributes.topk(min(_ATTRIBUTES_PER_OBJECT, found.attributes.shape[1]))
        attributes = best.indices.where(best.values >= _LIKELY["attribute"], -1).tolist()
        rows = zip(found.objects.names.tolist(), corners, attributes, strict=True)
        return [
            {
                "id": str(position),
                "name": self.labels.names[name],
                **{"x": left, "y": top, "w": right - left, "h": bottom - top},
                "attributes": [self.labels.attributes[each] for each in own if each >= 0],
            }
            for position, (name, (left, top, right, bottom), own) in enumerate(rows)
        ]

    def _relation_rows(self, pairs: Pairs) -> list[Row]:
        """The likeliest predicates up to the limit, then every likely side."""
        rows = []
        for kind, first, part, limit in (
            ("predicate", len(SIDEWAYS), slice(len(SIDEWAYS), None), self.settings["relations"]),
            ("side", 0, slice(len(SIDEWAYS)), None),
        ):
            if not pairs.probabilities[:, part].numel():
                continue
            chance, predicates = pairs.probabilities[:, part].max(1)
            order = chance.argsort(descending=True, stable=True)[:limit]
            order = order[chance[order] >= _LIKELY[kind]]
            for (subject, target), at in zip(
                pairs.ends[order].tolist(), predicates[order].tolist(), strict=True
            ):
                predicate = self.labels.predicates[first + at]
                rows.append({"subject": subject, "predicate": predicate, "object": target})
        return rows
