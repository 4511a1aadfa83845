"""A pretrained detector from `transformers`: boxes, their classes, and features pooled in them."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import one_hot, pad

from dmgnn.devices import autocast
from dmgnn.errors import DmgnnError
from dmgnn.generation.boxes import distinct, sides
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import BadPicture, read_picture

log = logging.getLogger(__name__)

NO_CLASS = -1
_DETECTIONS = 32
_COLOUR_STRIDE = 8  # pixels
_DUPLICATE = 0.7  # overlap
_BATCH = {"cpu": 4, "cuda": 32}
# Detectors box things, and not the sky, the street or the wall. These bands stand in for those.
_BANDS = torch.tensor(
    [
        [0, top, 1, bottom]
        for top, bottom in [
            *((0, 1), (0, 0.25), (0, 0.45), (0, 0.7)),
            *((0.25, 0.7), (0.3, 1), (0.55, 1), (0.75, 1)),
        ]
    ]
)


class Regions(NamedTuple):
    image_id: str
    size: tuple[int, int]  # width and height
    boxes: Tensor
    classes: Tensor  # the detector's, or NO_CLASS for a band
    scores: Tensor
    features: Tensor  # [regions, width], float16


def _pretrained(source: str | Path) -> tuple[Any, Any]:
    try:
        import transformers
    except ImportError as error:
        raise DmgnnError("pictures need the extra `vision`: pip install '.[vision]'") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return (
            transformers.AutoModelForObjectDetection.from_pretrained(source),
            transformers.AutoImageProcessor.from_pretrained(source),
        )
    except Exception as error:  # from the hub, or from any of several file formats
        cause = " ".join(str(error).split())
        raise DmgnnError(f"the detector {source} cannot be loaded: {cause}") from error


def fetch_detector(source: str, folder: Path) -> None:
    """A copy of a hub model or a local one, so that later jobs need no network."""
    for part in _pretrained(source):
        part.save_pretrained(folder)


def pooled(maps: Tensor, boxes: Tensor) -> Tensor:
    """The mean of [channels, rows, columns] over each box; a cell counts by its share inside."""

    def covered(cells: int, start: Tensor, end: Tensor) -> Tensor:
        edges = torch.arange(cells + 1, device=maps.device) / cells
        inside = edges.clamp(start[:, None], end[:, None]).diff() + 1e-9
        return inside / inside.sum(1, keepdim=True)

    rows = covered(maps.shape[1], boxes[:, 1], boxes[:, 3])
    columns = covered(maps.shape[2], boxes[:, 0], boxes[:, 2])
    weights = (rows[:, :, None] * columns[:, None]).flatten(1)
    return (weights.to(maps.dtype) @ maps.flatten(1).T).float()


def _colours(pixels: Tensor) -> Tensor:
    """[pictures, 64, rows, columns]: which of 64 colours each pixel has."""
    red, green, blue = (pixels.long() // 64).unbind(-1)
    return one_hot(16 * red + 4 * green + blue, 64).permute(0, 3, 1, 2).float()


class Detector:
    def __init__(self, folder: Path, side: int, precision: str, device: torch.device) -> None:
        self._side, self._precision, self._device = side, precision, device
        model, processor = _pretrained(folder)
        self._model = model.to(device, memory_format=torch.channels_last).eval()
        self._maps: list[Tensor] = []
        self.forward_seconds = 0.0
        backbone = getattr(getattr(model, "model", None), "backbone", None)
        if backbone is None:
            raise DmgnnError(
                f"{type(model).__name__} has no feature maps to pool; "
                "use a detector of the DETR family, such as DETR, RT-DETR or D-FINE"
            )
        backbone.register_forward_hook(lambda *call: self._maps.extend(m for m, _ in call[2]))
        normal = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
        self._mean, self._deviation = (255 * torch.tensor(v, device=device) for v in normal)

    def _read(self, picture: Picture) -> tuple[str, tuple[int, int], Any] | None:
        try:
            image, size = read_picture(picture, self._side)
        except BadPicture as error:
            log.warning("skipped: %s", error)
            return None
        # Square, so that any pictures make a batch without padding.
        square = image.resize((self._side, self._side), Image.Resampling.BILINEAR)
        return picture.image_id, size, np.asarray(square)

    def detect(self, pictures: Iterable[Picture]) -> Iterator[Regions]:
        """In their order. One that cannot be read is reported and left out."""
        remaining, size = iter(pictures), _BATCH[self._device.type]
        with ThreadPoolExecutor(torch.get_num_threads()) as readers:
            coming = [readers.submit(self._read, each) for each in islice(remaining, size)]
            while coming:  # the next batch is decoded while this one is in the detector
                read = [each for future in coming if (each := future.result())]
                coming = [readers.submit(self._read, each) for each in islice(remaining, size)]
                if read:
                    yield from self._batch(*zip(*read, strict=True))

    @torch.no_grad()
    def _batch(self, ids: Any, sizes: Any, squares: Any) -> list[Regions]:
        pixels = torch.from_numpy(np.stack(squares)).to(self._device)
        colours = _colours(pixels[:, ::_COLOUR_STRIDE, ::_COLOUR_STRIDE])
        pixels = ((pixels - self._mean) / self._deviation).permute(0, 3, 1, 2)
        self._maps.clear()
        started = time.perf_counter()
        with autocast(self._device, self._precision):
            found = self._model(pixel_values=pixels)
        logits, centred = found.logits.float().cpu(), found.pred_boxes.float().cpu()
        self.forward_seconds += time.perf_counter() - started

        has_background = logits.shape[-1] > self._model.config.num_labels
        best = (logits.softmax(-1)[..., :-1] if has_background else logits.sigmoid()).max(-1)
        centre, half = centred[..., :2], centred[..., 2:] / 2
        corners = torch.cat([centre - half, centre + half], -1).clamp(0, 1)
        regions, bands = [], len(_BANDS)
        for at, (image_id, size) in enumerate(zip(ids, sizes, strict=True)):
            kept = distinct(corners[at], best.values[at], _DUPLICATE, _DETECTIONS)
            boxes = torch.cat([corners[at, kept], _BANDS])
            on_device = boxes.to(self._device)
            margin = sides(on_device) / 4
            middle = on_device + torch.cat([margin, -margin], 1)
            features = [
                pooled(colours[at], middle).sqrt(),
                pooled(self._maps[0][at], on_device),  # texture
                pooled(self._maps[-1][at], on_device),  # meaning
                pad(found.last_hidden_state[at, kept].float(), (0, 0, 0, bands)),
            ]
            classes = pad(best.indices[at, kept], (0, bands), value=NO_CLASS)
            scores = pad(best.values[at, kept], (0, bands))
            packed = torch.cat(features, 1).half().cpu()
            regions.append(Regions(image_id, size, boxes, classes, scores, packed))
        return regions
