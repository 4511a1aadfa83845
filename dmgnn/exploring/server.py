"""Serving the page to this machine alone."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dmgnn.errors import DmgnnError
from dmgnn.exploring.explorer import Explorer

_HOST = "127.0.0.1"


def _isolate(uploads: str) -> None:
    """Gradio's variables, perhaps set for another app, could share the page or open folders."""
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=uploads)
    # Gradio calls itself at the start, and must not ask a proxy.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
    os.environ["no_proxy"] = direct if direct == "*" else f"{direct},{_HOST}"


@contextmanager
def serving(explorer: Explorer, title: str, port: int | None) -> Iterator[str]:
    """Gives the page's address. Dropped photos are deleted at the end."""
    with TemporaryDirectory(prefix="dmgnn-explore-") as uploads:
        _isolate(uploads)
        from gradio.themes import Default, LocalFont
        from starlette.middleware import Middleware
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        from dmgnn.exploring.page import build_page

        page = build_page(explorer, title)
        theme = Default(
            primary_hue="sky", font=[LocalFont("IBM Plex Sans", (400, 700)), "sans-serif"]
        )
        # A web page could otherwise read this one, under a name of its own that leads here.
        own_names = Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
        try:
            _, address, _ = page.launch(
                server_name=_HOST,
                server_port=port,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                ssr_mode=False,
                enable_monitoring=False,
                run_history=False,
                footer_links=[],
                max_file_size="100mb",
                theme=theme.set(body_text_color_subdued="*neutral_500"),
                css_paths=Path(__file__).with_name("page.css"),
                app_kwargs={"middleware": [own_names]},
            )
        except OSError as error:
            raise DmgnnError(
                f"port {port or 7860} is in use or not allowed: give another --port"
            ) from error
        try:
            yield address
        finally:
            page.close(verbose=False)
