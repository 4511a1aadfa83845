"""What made each result, as the job itself noted it under `results/`.

Snakemake keeps such records too, but takes a file without one for up to date whatever the settings.
It has none, or a wrong one, when `.snakemake/` was deleted or not copied, when a cluster job
outlived it, and when the config or the code was edited while a job waited.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from snakemake.persistence import RECORD_FORMAT_VERSION, MetadataRecord
from snakemake.persistence.file import FilePersistence

from dmgnn.files import digest, read_json, write_json

_FOLDER = Path("results/.jobs")
_NEW, _CHECKED = ".new", ".json"  # a checked note does not undo a later `snakemake --touch`


@contextmanager
def noting(described: str, inputs: Iterable[str], outputs: Iterable[str]) -> Iterator[None]:
    known = {"inputs": sorted(map(str, inputs)), "started": time.time()}

    def note(job: str) -> None:
        for output in map(str, outputs):
            write_json(_FOLDER / (digest(output) + _NEW), known | {"output": output, "job": job})

    note("unfinished")
    yield
    note(described)


def _agrees(record: Any, note: dict[str, Any]) -> bool:
    # Snakemake records no param that was made from the rule's files.
    same_job = not record.params or repr(note["job"]) in record.params
    return same_job and (record.endtime or 0) >= note["started"]


def correct_records() -> None:
    """Before Snakemake plans. It has no public call that writes a record."""
    records = FilePersistence()
    for path in [*_FOLDER.glob(f"*{_CHECKED}"), *_FOLDER.glob(f"*{_NEW}")]:
        with suppress(FileNotFoundError):  # another Snakemake checked it meanwhile
            note = read_json(path)
            output, is_new = note["output"], path.suffix == _NEW
            record = records._read_record(output)
            # Also for an output that is gone: what was made from it may be here, and out of date.
            if not record or (is_new and Path(output).exists() and not _agrees(record, note)):
                corrected = MetadataRecord(
                    params=[repr(note["job"])],
                    input=note["inputs"],
                    record_format_version=RECORD_FORMAT_VERSION,
                )
                records._write_record(output, corrected)
            if is_new:
                path.replace(path.with_suffix(_CHECKED))
