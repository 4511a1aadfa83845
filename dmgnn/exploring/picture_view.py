"""A picture with its objects' boxes as SVG. The pixels travel inside it, so no file is served."""

from __future__ import annotations

from base64 import b64encode
from io import BytesIO
from xml.etree.ElementTree import Element

import numpy as np

from dmgnn.asking.scene import Scene, per_object
from dmgnn.exploring.graph_view import NOTICED
from dmgnn.exploring.markup import tag
from dmgnn.figures.style import BLUE, short
from dmgnn.generation.pictures import Picture
from dmgnn.generation.pixels import read_picture
from dmgnn.models.explaining.shares import Attention
from dmgnn.parquet import Row

_SIDE = 480  # the longer one, in the drawing's units
_PIXELS = 960
_MAX_NAMED = 5
_LINE, _LETTER = 20, 7.5


def _encoded(picture: Picture) -> tuple[str, tuple[int, int]]:
    image, size = read_picture(picture, _PIXELS)
    image.thumbnail((_PIXELS, _PIXELS))
    image.save(stream := BytesIO(), "JPEG", quality=88)
    return f"data:image/jpeg;base64,{b64encode(stream.getvalue()).decode()}", size


def _extent(row: Row) -> tuple[float, float]:
    """What the boxes are shares of, as in `dual_graphs`."""

    def side(name: str, start: str, length: str) -> float:
        ends = [(each[start] or 0) + (each[length] or 0) for each in row["objects"]]
        return given if (given := row.get(name) or 0) > 0 else max([1e-6, *ends])

    return side("width", "x", "w"), side("height", "y", "h")


def picture_view(
    row: Row, scene: Scene, attention: Attention, picture: Picture | None
) -> Element | None:
    """Without a picture the boxes are drawn alone, and without either there is nothing."""
    boxed = np.flatnonzero(~np.isnan(scene.boxes).any(1))
    if picture is None and not len(boxed):
        return None
    address, size = _encoded(picture) if picture else (None, _extent(row))
    width, height = _SIDE * np.array(size) / max(size)
    whole = {"width": width, "height": height}
    parts = [
        tag("image", href=address, **whole) if address else tag("rect", class_="blank", **whole)
    ]
    stretch = np.ones(2)
    if picture and not (row.get("width") and row.get("height")):
        stretch = np.array(_extent(row)) / size  # the boxes are then in the picture's pixels
    shares = attention.objects + per_object(scene, attention.attributes)
    labels, taken = [], list[tuple[float, float, float]]()
    for rank, node in enumerate(boxed[np.argsort(-shares[boxed], kind="stable")]):
        left, top, right, bottom = scene.boxes[node] * np.tile(stretch * (width, height), 2)
        share = float(shares[node])
        noticed = share >= NOTICED and rank < _MAX_NAMED
        box = {"x": left, "y": top, "width": max(right - left, 0), "height": max(bottom - top, 0)}
        about = tag("title", f"{scene.names[node]}  {share:.0%}")
        if not noticed:
            parts.insert(1, tag("rect", about, class_="box", **box))
            continue
        # No tint inside, which would change the colour that a question asks about.
        style = {"stroke": BLUE, "stroke_width": 1.5 + 6 * share, "fill": "none"}
        parts.append(tag("rect", about, class_="noticed", **style, **box))
        text = f"{short(scene.names[node], 20)} · {share:.0%}"
        length = _LETTER * len(text) + 8
        x, y = max(min(left, width - length), 0), min(max(top - _LINE, 0), height - _LINE)
        while any(
            x < end and start < x + length and abs(y - at) < _LINE for start, end, at in taken
        ):
            y += _LINE / 2
        taken.append((x, x + length, y))
        labels += [
            tag("rect", x=x, y=y, width=length, height=_LINE, rx=3, fill=BLUE),
            tag("text", text, x=x + length / 2, y=y + _LINE / 2, class_="tag"),
        ]
    return tag("svg", *parts, *labels, viewBox=f"0 0 {width:.1f} {height:.1f}", class_="picture")
