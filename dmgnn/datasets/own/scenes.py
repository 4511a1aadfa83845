"""A user's graphs as scene rows: GQA's records, Visual Genome's, or triples."""

from __future__ import annotations

import reprlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from dmgnn.datasets import gqa
from dmgnn.datasets.own.entries import read_entries
from dmgnn.datasets.own.fields import cell, count_unread, number, required_cell
from dmgnn.datasets.own.triples import TRIPLE_COLUMNS, Triples
from dmgnn.datasets.records import RECORD_ERRORS, bad_record
from dmgnn.datasets.vg_scenes import SceneReader
from dmgnn.errors import DmgnnError
from dmgnn.graphs.dual import check_size
from dmgnn.parquet import Row

_LAYOUT = "a scene graph"
_PARTS = ("subject", "predicate", "object")


def _converted(image_id: str, graph: Any, repairs: Counter[str]) -> Row:
    if isinstance(graph, Triples):
        return graph.scene(image_id, repairs)
    if isinstance(graph, list | tuple):
        triples, unread = Triples(), set[str]()
        for triple in graph:
            if isinstance(triple, list | tuple) and len(triple) in (1, len(_PARTS)):
                triple = dict(zip(_PARTS, triple, strict=False))
            if not isinstance(triple, Mapping):
                raise ValueError(f"{reprlib.repr(triple)} is no (subject, predicate, object)")
            triples.add(TRIPLE_COLUMNS.named(triple, unread), repairs)
        count_unread(unread, repairs)
        return triples.scene(image_id, repairs)
    if not isinstance(graph, Mapping):
        raise ValueError(f"expected `objects` or a list of triples, found {reprlib.repr(graph)}")
    # Either reader would pass over the other's relations, and leave a graph without any.
    if isinstance(graph["objects"], Mapping):
        if graph.get("relations") or graph.get("relationships"):
            raise ValueError("objects that are keyed by id each list their own `relations`")
        return gqa.scene_row(image_id, graph, repairs)
    if graph.get("relations") or any(entry.get("relations") for entry in graph["objects"]):
        raise ValueError("a list of objects has its relations in the graph's `relationships`")
    sizes = {image_id: (number(graph, "width"), number(graph, "height"))}
    return SceneReader(sizes, {}, {}, {}, repairs).scene(image_id, graph)


def graph_row(place: str, image_id: str, graph: Any, repairs: Counter[str]) -> Row:
    try:
        row = _converted(image_id, graph, repairs)
        check_size(row)
    except (*RECORD_ERRORS, DmgnnError) as error:
        raise bad_record(place, _LAYOUT, error) from error
    return row


class GraphReader:
    """Reads the files of one dataset, in which each image has one graph."""

    def __init__(self, repairs: Counter[str], wanted: Collection[str] | None = None) -> None:
        self.repairs, self._wanted = repairs, wanted
        self.files: dict[str, Path] = {}  # of each image that was met, wanted or not

    def rows(self, path: Path) -> Iterator[Row]:
        """Graphs of triples come last, because an image's rows may be anywhere in the file."""
        gathered: dict[str, Triples] = defaultdict(Triples)
        of_triples, unread = set[str](), set[str]()
        for place, key, record in read_entries(path, TRIPLE_COLUMNS, "image"):
            try:
                is_triple = key is None and not (isinstance(record, dict) and "objects" in record)
                if key is None:
                    fields = TRIPLE_COLUMNS.named(record, unread if is_triple else set())
                image_id = required_cell(fields, "image_id") if key is None else cell(key)
                if not (is_triple and image_id in of_triples):
                    self._meet(image_id, path)
                is_wanted = self._wanted is None or image_id in self._wanted
                if is_triple:
                    of_triples.add(image_id)
                    if is_wanted:
                        gathered[image_id].add(fields, self.repairs)
            except RECORD_ERRORS as error:
                raise bad_record(f"{path}: {place}", _LAYOUT, error) from error
            if is_wanted and not is_triple:
                yield graph_row(f"{path}: image {image_id!r}", image_id, record, self.repairs)
        count_unread(unread, self.repairs)
        for image_id in list(gathered):
            triples = gathered.pop(image_id)
            yield graph_row(f"{path}: image {image_id!r}", image_id, triples, self.repairs)

    def _meet(self, image_id: str, path: Path) -> None:
        if image_id in self.files:
            raise ValueError(
                f"image {image_id!r} occurs more than once, first in {self.files[image_id]}"
            )
        self.files[image_id] = path
