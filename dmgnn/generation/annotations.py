"""Ground-truth graphs as the generator learns from them: label lists, and tensors of ids."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from dmgnn.errors import DmgnnError
from dmgnn.graphs.dual import SIDEWAYS, DualGraphs
from dmgnn.parquet import read_table

log = logging.getLogger(__name__)

UNLISTED = 0  # the id of a name that is too rare
_LIMITS = {"names": 1500, "attributes": 400, "predicates": 200}


class Labels(NamedTuple):
    names: list[str]
    attributes: list[str]
    predicates: list[str]  # the SIDEWAYS ones first


class Graph(NamedTuple):
    image_id: str
    names: Tensor
    boxes: Tensor
    attributes: Tensor  # [count, 2]: object, attribute
    relations: Tensor  # [count, 3]: subject, object, predicate; distinct, and without self-loops


def read_graphs(paths: list[Path], image_ids: Collection[str]) -> DualGraphs:
    wanted = pc.field("image_id").isin(pa.array(image_ids, pa.string()))
    return DualGraphs(*(read_table(path).filter(wanted) for path in paths))


def _commonest(column: pa.ChunkedArray, limit: int, first: list[str]) -> list[str]:
    counts = pc.value_counts(pc.list_flatten(column)).to_pylist()
    counts.sort(key=lambda entry: (-entry["counts"], entry["values"]))
    others = [entry["values"] for entry in counts if entry["values"] not in ("", *first)]
    return [*first, *others[:limit]]


def commonest_labels(graphs: DualGraphs) -> Labels:
    return Labels(
        _commonest(graphs.object_graph["names"], _LIMITS["names"], [""]),
        _commonest(graphs.attributes["attributes"], _LIMITS["attributes"], []),
        _commonest(graphs.object_graph["predicates"], _LIMITS["predicates"], [*SIDEWAYS]),
    )


def with_all_predicates(labels: Labels, graphs: DualGraphs) -> Labels:
    """For scoring: a predicate that the generator cannot name is still there to be missed."""
    column = graphs.object_graph["predicates"]
    return labels._replace(predicates=_commonest(column, 1 << 30, labels.predicates))


def _split(column: pa.ChunkedArray, listed: list[str] | None = None) -> tuple[Tensor, ...]:
    """Each row's values or, for labels, their positions in `listed`; -1 where not in it."""
    values = pc.list_flatten(column)
    if listed is not None:
        values = pc.index_in(values, pa.array(listed, pa.string())).fill_null(-1)
    flat = torch.tensor(values.to_numpy())
    lengths = pc.list_value_length(column).to_pylist()
    return (flat if flat.is_floating_point() else flat.long()).split(lengths)


def encoded(graphs: DualGraphs, labels: Labels) -> list[Graph]:
    """Without the objects that have no box, and the graphs that have no others."""
    table, found, unboxed = graphs.object_graph, [], 0
    for image_id, names, boxes, owners, attributes, *relation in zip(
        table["image_id"].to_pylist(),
        _split(table["names"], labels.names),
        _split(table["boxes"]),
        _split(graphs.attributes["objects"]),
        _split(graphs.attributes["attributes"], labels.attributes),
        _split(table["subjects"]),
        _split(table["objects"]),
        _split(table["predicates"], labels.predicates),
        strict=True,
    ):
        boxed = ~boxes.view(-1, 4).isnan().any(1)
        unboxed += int((~boxed).sum())
        if not boxed.any():
            continue
        at = (boxed.cumsum(0) - 1).where(boxed, -1)  # each object's new position
        subjects, objects, predicates = relation
        triples = torch.stack([at[subjects], at[objects], predicates], 1).tolist()
        relations = sorted({(s, o, p) for s, o, p in triples if s != o and min(s, o, p) >= 0})
        having = torch.stack([at[owners], attributes], 1)
        found.append(
            Graph(
                image_id,
                names[boxed].clamp(min=UNLISTED),
                boxes.view(-1, 4)[boxed],
                having[(having >= 0).all(1)],
                torch.tensor(relations, dtype=torch.int64).view(-1, 3),
            )
        )
    if unboxed:
        log.warning(f"{unboxed:,} objects have no box, and are left out with their relations")
    if len(table) and not found:
        raise DmgnnError("a generator needs graphs with boxes, and these have none")
    return found
