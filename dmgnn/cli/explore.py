"""`dmgnn explore`"""

from __future__ import annotations

import signal
import webbrowser
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from threading import Event

from dmgnn.asking.startup import starting
from dmgnn.errors import DmgnnError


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
    with ExitStack() as stack:
        with starting():
            from dmgnn.exploring.explorer import open_explorer
            from dmgnn.exploring.server import serving

            explorer = open_explorer(model, generator, device, scene_graphs, pictures)
            address = stack.enter_context(serving(explorer, str(model), port))
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are deleted
        print(f"The page is at {address} until you press Ctrl-C.", flush=True)
        if browser:
            webbrowser.open(address)
        Event().wait()
