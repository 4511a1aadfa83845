"""Time, memory and agreement of pieces of work that are run in turn."""

from __future__ import annotations

import ctypes
import gc
import platform
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import torch
from torch import Tensor

from dmgnn.errors import DmgnnError

Work = Callable[[], object]
Choice = TypeVar("Choice")


def seconds(work: Work, device: torch.device) -> float:
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    wait()
    started = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - started


def spread(values: Sequence[float]) -> dict[str, float]:
    return {"median": median(values), "min": min(values), "max": max(values)}


def ratios(slower: Sequence[float], faster: Sequence[float]) -> dict[str, float]:
    """Round by round, so that a change in the machine's speed cancels out."""
    return spread([a / b for a, b in zip(slower, faster, strict=True)])


def fastest(
    candidates: dict[Choice, Work], device: torch.device, repeats: int
) -> tuple[Choice, dict[str, float | str]]:
    """The quickest candidate, and each one's best time or why it cannot run here."""
    times: dict[Choice, list[float]] = {}
    failures: dict[str, float | str] = {}
    for choice, work in candidates.items():
        try:
            work()
            times[choice] = []
        except (torch._dynamo.exc.TorchDynamoException, torch.OutOfMemoryError) as error:
            failures[str(choice)] = str(error).splitlines()[0]
    if not times:
        raise DmgnnError(f"no baseline can run here: {failures}")
    for _ in range(repeats):
        for choice, taken in times.items():
            taken.append(seconds(candidates[choice], device))
    best = {choice: min(taken) for choice, taken in times.items()}
    return min(best, key=best.__getitem__), {str(c): t for c, t in best.items()} | failures


def _resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def peak_megabytes(work: Work, device: torch.device) -> float | None:
    """How far memory rises during `work`. On the CPU this needs Linux and glibc."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    if platform.libc_ver()[0] != "glibc":
        return None
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _resident("VmRSS")
    work()
    return (_resident("VmHWM") - before) / 1e6


def check_agreement(ours: Sequence[Tensor], theirs: Sequence[Tensor], exact: bool) -> float:
    """The largest relative difference. `exact`: both were computed in full float32."""
    differences = [
        ((a.float() - b.float()).norm() / b.float().norm().clamp(min=1e-30)).item()
        for a, b in zip(ours, theirs, strict=True)
    ]
    if not all(difference <= (1e-3 if exact else 1e-1) for difference in differences):
        raise DmgnnError(f"dmgnn and the baseline disagree, by {differences} of their norms")
    return max(differences)


def machine(device: torch.device) -> dict[str, Any]:
    if device.type == "cuda":
        name = torch.cuda.get_device_name()
    else:
        name = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    threads = torch.get_num_threads()
    return {"device": device.type, "hardware": name, "threads": threads, "torch": torch.__version__}
