"""The files of the workflow's run that a model folder lies in."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class RunFiles(NamedTuple):
    """Each is None where it is not there."""

    scenes: Path | None = None
    questions: Path | None = None
    answers: Path | None = None


def run_files(model: Path) -> RunFiles:
    """Beside results/<dataset>/models/<model>/<seed>."""
    *above, folder, name, seed = ("", "", *model.resolve().parts)
    if folder != "models":
        return RunFiles()
    names = "data/scenes", "data/questions", f"evaluations/{name}/{seed}/answers"
    paths = (Path(*above, f"{each}.parquet") for each in names)
    return RunFiles(*(path if path.is_file() else None for path in paths))
