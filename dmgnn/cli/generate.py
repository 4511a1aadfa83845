"""`dmgnn generate`"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

from dmgnn.datasets.gqa import scene_record
from dmgnn.devices import choose_device
from dmgnn.errors import DmgnnError
from dmgnn.files import replacing
from dmgnn.generation.generator import Generator
from dmgnn.generation.pictures import DRAWING, list_pictures
from dmgnn.generation.pixels import read_picture
from dmgnn.progress import progress_bar


def run(pictures: list[Path], generator: Path, out: Path, draw: Path | None, device: str) -> None:
    if (
        out.suffix.lower() != ".json"
        or generator.resolve() in out.resolve().parents
        or out.is_dir()
    ):
        raise DmgnnError(f"--out {out} should be a .json file outside the generator's folder")
    found = {p.image_id: p for p in list_pictures(pictures)}
    loaded = Generator.load(generator)
    detector = loaded.detector(generator, choose_device(device))
    started, done = time.perf_counter(), 0
    with (
        replacing(out) as draft,
        draft.open("w", encoding="utf-8") as stream,
        progress_bar("generating", " pictures", len(found)) as bar,
    ):
        for scene in loaded.scenes(detector.detect(found.values())):
            entry = json.dumps({scene["image_id"]: scene_record(scene)}, ensure_ascii=False)
            stream.write((",\n" if done else "{") + entry[1:-1])
            if draw:
                from dmgnn.figures.picture import SIDE, draw_scene

                image, _ = read_picture(found[scene["image_id"]], SIDE)
                draw_scene(image, scene, draw / (scene["image_id"] + DRAWING))
            done += 1
            bar.update()
        if not done:
            raise DmgnnError("no picture could be read")
        stream.write("}\n")
    print(
        f"Wrote {done:,} graphs to {out} in {time.perf_counter() - started:.1f} s, "
        f"{detector.forward_seconds:.1f} of them in the detector. "
        f"Pictures that could not be read: {len(found) - done:,}.",
        file=sys.stderr,
    )
