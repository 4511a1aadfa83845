"""`dmgnn inspect`"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dmgnn.cli.options.project import PROJECT_CONFIG
from dmgnn.cli.run import packaged
from dmgnn.errors import DmgnnError
from dmgnn.pipeline.config import check_config
from dmgnn.pipeline.config_files import merged_config
from dmgnn.pipeline.inspection import Inspection


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(each)}" for name, each in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(json.dumps(each, ensure_ascii=False) for each in value) or "none"
    if isinstance(value, float):
        return f"{value:.1f}%"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _lines(name: str, sections: dict[str, Any]) -> Iterator[str]:
    yield f"Dataset {name}"
    for title, section in sections.items():
        if not section or isinstance(section, str):
            yield f"\n{title}: {_shown(section)}"
            continue
        yield f"\n{title}"
        width = max(map(len, section))
        yield from (f"  {key:<{width}}  {_shown(value)}" for key, value in section.items())


def run(
    scene_graphs: list[Path],
    questions: list[Path],
    configfile: list[Path] | None,
    vectors: Path | None,
    as_json: bool,
) -> None:
    if scene_graphs and not configfile:
        files = {"graph_files": scene_graphs, "question_files": questions}
        own = {key: list(map(str, paths)) for key, paths in files.items() if paths}
        config = merged_config(
            [], {"run": ["files"], "datasets": {"files": {"format": "own"} | own}}
        )
    elif scene_graphs or questions or not (configfile or PROJECT_CONFIG.exists()):
        raise DmgnnError(
            "give either --scene-graphs, with or without --questions, or a --configfile; "
            f"`dmgnn init` writes {PROJECT_CONFIG}, which is the default"
        )
    else:
        config = merged_config([Path(packaged(str(f))) for f in configfile or [PROJECT_CONFIG]], {})
    config = check_config(config)
    with TemporaryDirectory() as scratch:
        found = {name: Inspection(name, config, Path(scratch), vectors) for name in config["run"]}
    if as_json:
        print(json.dumps({name: each.sections for name, each in found.items()}, indent=2))
    else:
        print("\n\n".join("\n".join(_lines(name, each.sections)) for name, each in found.items()))
    for each in found.values():
        if each.obstacle:
            raise each.obstacle
