"""`dmgnn init`"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from string import Template

from dmgnn.cli.options.project import PROJECT_CONFIG
from dmgnn.errors import DmgnnError
from dmgnn.files import read_json
from dmgnn.resources import ROOT


def _as_yaml(paths: list[Path]) -> str:
    return json.dumps(list(map(str, paths)) if paths[1:] else str(paths[0]), ensure_ascii=False)


def run(name: str, scene_graphs: list[Path], questions: list[Path]) -> None:
    if not re.fullmatch(read_json(ROOT / "schemas/config.json")["$defs"]["name"]["pattern"], name):
        raise DmgnnError(f"the name {name!r} should be of ASCII letters, digits, _ and -")
    if name == "demo":  # its settings would be merged into this dataset's
        raise DmgnnError("the name 'demo' is taken")
    for path in (*scene_graphs, *questions):
        if not path.is_file():
            raise DmgnnError(f"there is no file {path}")
    text = Template((ROOT / "config" / "own.template").read_text("utf-8")).substitute(
        name=json.dumps(name),
        graphs=_as_yaml(scene_graphs or [Path("graphs.csv")]),
        questions=_as_yaml(questions or [Path("questions.csv")]),
        without_questions="# " if scene_graphs and not questions else "",
    )
    try:
        with PROJECT_CONFIG.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError as error:
        raise DmgnnError(f"{PROJECT_CONFIG} is there already; edit it, or move it away") from error
    first = "" if scene_graphs else "name your files in it, then "
    print(
        f"Wrote {PROJECT_CONFIG}. Next, {first}check it with `dmgnn inspect`, "
        "and train with `dmgnn run --cores all`.",
        file=sys.stderr,
    )
