"""From what a user calls a run to its files, under `results/` or among MLflow's artifacts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dmgnn.errors import DmgnnError
from dmgnn.tracking.experiment import KIND, PARENT, SOURCE
from dmgnn.tracking.seeds import ANSWERS, METRICS, TRAINING, Seed
from dmgnn.tracking.store import all_pages, download, open_to_read

if TYPE_CHECKING:
    from mlflow.entities import Run

# Within a dataset's folder. The paths that Snakemake writes to decide this pattern.
_FOLDER = re.compile(r"(.*)/(?:models|evaluations)/([^/]+)(?:/(seed\d+))?")
_ADDRESS = re.compile(r"https?://.*/runs/([0-9a-f]{32})\b.*")  # of a run's page in the UI
_SHORTEST_ID = 4
_SHOWN_ID = 8
_SHOWN_MATCHES = 5


@dataclass(frozen=True)
class Found:
    """One seed, or all the seeds of a model."""

    dataset: str
    name: str
    origin: str  # a folder or a run id
    seeds: list[Seed]

    @property
    def label(self) -> str:
        return f"{self.dataset}/{self.name}"


def _in_folder(text: str) -> Found | None:
    if not text or not Path(text).is_dir():
        return None
    parts = _FOLDER.fullmatch(Path(text).absolute().as_posix())
    if not (parts := parts or _FOLDER.fullmatch(Path(text).resolve().as_posix())):
        return None  # `dmgnn` is a model's name, and also a folder of the checkout
    dataset, model, seed = Path(parts[1]), parts[2], parts[3]
    trained, scored = dataset / "models" / model, dataset / "evaluations" / model
    names = [seed] if seed else sorted(path.name for path in Path(text).glob("seed[0-9]*"))
    seeds = [Seed(trained / name, scored / name) for name in names]
    return Found(dataset.name, f"{model} {seed}" if seed else model, text, seeds)


class _Store:
    """The runs are read once and matched here, so no user's text enters a search filter."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    @cached_property
    def _runs(self) -> list[tuple[str, Run]]:
        """Each with its label, `dataset/name`."""
        with open_to_read() as client:
            names = {each.experiment_id: each.name for each in all_pages(client.search_experiments)}
            runs = all_pages(client.search_runs, list(names), f"tags.`{SOURCE}` = 'dmgnn'")
        return [(f"{names[run.info.experiment_id]}/{run.info.run_name}", run) for run in runs]

    def _match(self, text: str) -> tuple[str, Run]:
        if address := _ADDRESS.fullmatch(text):
            text = address[1]
        elif "://" in text:  # not repeated, since it may hold a password
            raise DmgnnError("that address is not the page of one run")
        wanted = re.sub(r"/(seed\d+)$", r" \1", text)
        found = [(name, run) for name, run in self._runs if wanted in (name, run.info.run_name)]
        if not found and len(text) >= _SHORTEST_ID:
            found = [(name, run) for name, run in self._runs if run.info.run_id.startswith(text)]
        if len(found) > 1:
            listed = [f"{name!r} ({run.info.run_id[:_SHOWN_ID]})" for name, run in found]
            shown = ", ".join(listed[:_SHOWN_MATCHES] + ["..."] * (len(found) > _SHOWN_MATCHES))
            raise DmgnnError(
                f"{text!r} fits {len(found)} runs; give DATASET/NAME or an id: {shown}"
            )
        if not found:
            known = {name if "/" in wanted else run.info.run_name for name, run in self._runs}
            nearest = get_close_matches(wanted, known, n=1)
            raise DmgnnError(
                f"{text!r} is no run's name or id, and no model's folder"
                + (f"; did you mean {nearest[0]!r}?" if nearest else "")
            )
        return found[0]

    def find(self, text: str) -> Found:
        label, run = self._match(text)
        run_id, members = run.info.run_id, [run]
        if (kind := run.data.tags.get(KIND)) in ("report", "benchmark"):
            raise DmgnnError(f"{label!r} is a {kind}, which has no predictions")
        if kind == "model":
            members = [each for _, each in self._runs if each.data.tags.get(PARENT) == run_id]
        seeds = []
        for member in members:
            folder = self._scratch / member.info.run_id
            if not folder.exists():
                download(member, [TRAINING, METRICS, ANSWERS], folder)
            seeds.append(Seed(folder, folder))
        return Found(label.removesuffix(f"/{run.info.run_name}"), run.info.run_name, run_id, seeds)


def _whole(found: Found, advice: str) -> Found:
    files = [
        path
        for seed in found.seeds
        for path in (
            seed.model_folder / TRAINING,
            seed.evaluation_folder / METRICS,
            seed.evaluation_folder / ANSWERS,
        )
    ]
    if not files or not all(path.is_file() for path in files):
        raise DmgnnError(f"{found.label!r} has no scored predictions; {advice}")
    return found


def find_runs(texts: list[str], scratch: Path) -> list[Found]:
    """Artifacts are downloaded to `scratch`. Folders alone do without MLflow."""
    store = _Store(scratch)
    relog = "if its model is still under results/, `snakemake --forcerun log_run` adds them"
    return [
        _whole(found, "run Snakemake to score each of its seeds")
        if (found := _in_folder(text))
        else _whole(store.find(text), relog)
        for text in texts
    ]
