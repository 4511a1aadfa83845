"""A picture's pixels as people see them, however they are stored."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from dmgnn.errors import DmgnnError
from dmgnn.generation.pictures import Picture

_TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


class BadPicture(DmgnnError):
    pass


@contextmanager
def _opened(picture: Picture) -> Iterator[Image.Image]:
    try:
        with picture.open() as stream, Image.open(stream) as image:
            yield image
    except UnidentifiedImageError as error:
        raise BadPicture(f"{picture} is not a picture") from error
    except Exception as error:  # decoders and zipfile raise all kinds
        raise BadPicture(f"{picture} cannot be read: {error}") from error


def picture_size(picture: Picture) -> tuple[int, int]:
    """As stored, whatever its EXIF orientation."""
    with _opened(picture) as image:
        return image.size


def read_picture(picture: Picture, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """Upright RGB pixels, and the full size. A JPEG is decoded at the least scale over `side`."""
    with _opened(picture) as stored:
        turned = stored.getexif().get(ExifTags.Base.Orientation) in _TURNED
        size = (stored.height, stored.width) if turned else stored.size
        stored.draft(None, (side, side))
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I;16"):  # which `convert` would clip to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB"), size
