"""The cache of detections: the job that fills a shard, and reading shards back."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from dmgnn.devices import choose_device
from dmgnn.generation.detector import Detector, Regions
from dmgnn.generation.pictures import list_pictures
from dmgnn.generation.shards import shard_of
from dmgnn.parquet import Row, open_table, row_batches, table_writer
from dmgnn.progress import progress_bar

log = logging.getLogger(__name__)

_ROWS_PER_BATCH = 64  # of about 200 kB each


def _row(regions: Regions) -> Row:
    return {
        "image_id": regions.image_id,
        "width": regions.size[0],
        "height": regions.size[1],
        "boxes": regions.boxes.flatten().tolist(),
        "classes": regions.classes.tolist(),
        "scores": regions.scores.tolist(),
        "features": regions.features.numpy().tobytes(),
    }


def detect_shard(
    detector: Path,
    source: str,
    shard: int,
    shards: int,
    side: int,
    precision: str,
    device: str,
    table: Path,
    **_: list[Path],  # the download of `source`, if it is one
) -> None:
    pictures = [p for p in list_pictures([Path(source)]) if shard_of(p.image_id, shards) == shard]
    model = Detector(detector, side, precision, choose_device(device))
    started, done = time.perf_counter(), 0
    with (
        table_writer(table, "detections") as writer,
        progress_bar(f"shard {shard + 1}/{shards}", " pictures", len(pictures)) as bar,
    ):
        for batch in row_batches("detections", map(_row, model.detect(pictures)), _ROWS_PER_BATCH):
            writer.write(batch)
            bar.update(len(batch))
            done += len(batch)
    log.info(
        f"{done:,} pictures in {time.perf_counter() - started:.1f} s, {model.forward_seconds:.1f} "
        f"of them in the detector; {len(pictures) - done:,} could not be read"
    )


def read_detections(
    shards: Iterable[Path], wanted: Collection[str] | None = None, copies: bool = False
) -> Iterator[Regions]:
    """An image that several sources have comes from the first or, with `copies`, from each."""
    seen = set()
    chosen = None if wanted is None else pa.array(wanted, pa.string())
    for shard in shards:
        for batch in open_table(shard).iter_batches(_ROWS_PER_BATCH):
            rows = batch if chosen is None else batch.filter(pc.is_in(batch["image_id"], chosen))
            for row in rows.to_pylist():
                if copies or row["image_id"] not in seen:
                    seen.add(row["image_id"])
                    yield _regions(row)


def _regions(row: Row) -> Regions:
    features = torch.from_numpy(np.frombuffer(row["features"], np.float16).copy())
    return Regions(
        row["image_id"],
        (row["width"], row["height"]),
        torch.tensor(row["boxes"]).view(-1, 4),
        torch.tensor(row["classes"]),
        torch.tensor(row["scores"]),
        features.view(len(row["classes"]), -1),
    )
