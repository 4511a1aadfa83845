"""A tiny project that goes through every stage: one dataset from a mirror, and one demo."""

import random
import zipfile
from contextlib import contextmanager

from tests.archives import EXTRA_MEMBERS, TINY, glove_text, small_dataset, write_archives, write_zip
from tests.scenes import WORDS
from tests.server import serving


@contextmanager
def project(folder):
    """Its config and its mirror. The user's own files go to `folder`."""
    archives = write_archives(folder, small_dataset())
    write_zip(folder / "glove.6B.zip", {"glove.6B.50d.txt": glove_text(WORDS, 50)})
    served = [archives["scenes"], archives["questions"]]
    for path in served:
        with zipfile.ZipFile(path, "a") as archive:  # so that a download can be cut off halfway
            archive.writestr("padding", random.Random(0).randbytes(2_000_000))
    with serving({path.name: path.read_bytes() for path in served}) as mirror:
        mine = {
            "format": "gqa",
            "source": mirror.url,
            "extra_questions": {"extra": {"archive": str(archives["extra"]), **EXTRA_MEMBERS}},
            "holdout": 0.25,
            "vectors": {"name": "fitted", "fit": {"width": 8, "epochs": 2}},
            "models": ["dmgnn", "dmgnn-plus"],
            "settings": TINY | {"kernel": "scatter", "device": "cpu", "epochs": 4},
            "model_settings": {
                "dmgnn-plus": {"layers": 1, "epochs": 3, "batch_questions": 32},
            },
        }
        demo = {
            "demo": {"images": 100},
            "vectors": {"name": "glove.6B.50d", "source": str(folder)},
            "models": ["commonest"],
        }
        datasets = {"mine": mine, "demo": demo}
        yield {"run": list(datasets), "datasets": datasets, "threads": 1}, mirror


@contextmanager
def picture_project(folder):
    """As `project`, for a dataset whose graphs are generated."""
    from tests.generators import SETTINGS, tiny_detector, write_landscapes

    write_landscapes(folder, {"train": range(60), "val": range(60, 70)})
    data = {"format": "gqa", "source": str(folder), "vectors": {"source": str(folder)}}
    data |= {"pictures": [str(folder / "pictures")], "models": ["dmgnn"], "settings": TINY}
    generator = SETTINGS | {"detector": str(tiny_detector(folder / "detector"))}
    datasets = {"true": data | {"generator": generator}, "made": data | {"generator_from": "true"}}
    with serving({}) as mirror:
        yield {"run": ["made"], "datasets": datasets, "threads": 1}, mirror
