"""Thread settings. The numeric libraries read them on import, so they must be set before it."""

from __future__ import annotations

import os

_COUNTS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
)


def configure_threads(count: int | None = None) -> None:
    # By default an idle OpenMP thread spins for milliseconds. If any other process wants a core,
    # the thread that it waits for cannot run meanwhile, and training is many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if count is not None:
        os.environ.update(dict.fromkeys(_COUNTS, str(count)))
