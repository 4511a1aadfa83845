"""A scene graph drawn on its picture."""

from __future__ import annotations

from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from dmgnn.files import replacing
from dmgnn.graphs.dual import SIDEWAYS
from dmgnn.parquet import Row

SIDE = 900  # the longer one, in pixels
_LIST_WIDTH, _LINE = 330, 19
_COLOURS = ["#0072b2", "#d55e00", "#007a59", "#a6437a", "#7a5c00", "#5d3a9b", "#b00020", "#37474f"]
_FONT = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 14)

Box = tuple[float, float, float, float]


def _tag(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, colour: str, taken: list[Box]
) -> None:
    """Moved down until it covers no other."""
    width = _FONT.getlength(text) + 6
    left, top = max(min(at[0], pen.im.size[0] - _LIST_WIDTH - width), 0), at[1]
    top = min(top, pen.im.size[1] - _LINE)
    while any(
        left < r and l_ < left + width and top < b and t < top + _LINE for l_, t, r, b in taken
    ):
        top += _LINE / 2
    taken.append((left, top, left + width, top + _LINE))
    pen.rectangle(taken[-1], colour)
    pen.text((left + 3, top + 1), text, "white", _FONT)


def draw_scene(picture: Image.Image, scene: Row, path: Path) -> None:
    """Boxes with their labels, and relations as lines and as a list, but for left and right."""
    scale = SIDE / max(scene["width"], scene["height"])
    width, height = (max(round(scale * scene[name]), 1) for name in ("width", "height"))
    relations = [each for each in scene["relations"] if each["predicate"] not in SIDEWAYS]
    canvas = Image.new(
        "RGB", (width + _LIST_WIDTH, max(height, _LINE * (len(relations) + 2))), "white"
    )
    canvas.paste(picture.resize((width, height), Image.Resampling.BICUBIC))
    pen, objects = ImageDraw.Draw(canvas), scene["objects"]
    boxes = [
        (scale * o["x"], scale * o["y"], scale * (o["x"] + o["w"]), scale * (o["y"] + o["h"]))
        for o in objects
    ]
    centres = [((left + right) / 2, (top + bottom) / 2) for left, top, right, bottom in boxes]
    colours = [_COLOURS[at % len(_COLOURS)] for at in range(len(objects))]
    names = [f"{each['name']} {each['id']}" for each in objects]
    for box, colour in zip(boxes, colours, strict=True):
        pen.rectangle(box, outline=colour, width=2)
    for row, relation in enumerate(relations):
        subject, target = relation["subject"], relation["object"]
        pen.line([centres[subject], centres[target]], colours[subject], 2)
        pen.circle(centres[target], 4, colours[subject], "white")
        stated = f"{names[subject]}  {relation['predicate']}  {names[target]}"
        pen.text((width + 10, 4 + _LINE * row), stated, colours[subject], _FONT)
    others = len(scene["relations"]) - len(relations)
    pen.text((width + 10, 4 + _LINE * len(relations)), f"and {others} left or right", "grey", _FONT)
    taken: list[Box] = []
    for box, each, name, colour in zip(boxes, objects, names, colours, strict=True):
        _tag(pen, box[:2], " ".join([*each["attributes"], name]), colour, taken)
    with replacing(path) as draft:
        canvas.save(draft, "JPEG", quality=90)
