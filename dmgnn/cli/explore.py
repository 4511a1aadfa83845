"""`dmgnn explore`"""

from __future__ import annotations

import signal
import webbrowser
from importlib.util import find_spec
from pathlib import Path
from threading import Event

import dmgnn
from dmgnn.asking.photos import PhotoReader
from dmgnn.asking.results import run_files
from dmgnn.errors import DmgnnError
from dmgnn.exploring.explorer import Explorer
from dmgnn.exploring.library import Library
from dmgnn.exploring.scored import scored_run
from dmgnn.exploring.server import serving


def run(
    model: Path,
    generator: Path | None,
    device: str,
    scene_graphs: Path | None,
    pictures: list[Path],
    port: int | None,
    browser: bool,
) -> None:
    if find_spec("gradio") is None:
        raise DmgnnError("the page needs the extra `explore`: pip install '.[explore]'")
    asker, files = dmgnn.load(model, device), run_files(model)
    if not (files.scenes or scene_graphs or generator):
        raise DmgnnError(f"{model} lies in no run's results: give --scene-graphs or --generator")
    photos = PhotoReader(generator, device) if generator else None
    library = Library(scene_graphs, files.scenes, pictures, photos)
    explorer = Explorer(asker, library, scored_run(files, asker.needs_choices))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are deleted
    with serving(explorer, str(model), port) as address:
        print(f"The page is at {address} until you press Ctrl-C.", flush=True)
        if browser:
            webbrowser.open(address)
        Event().wait()
