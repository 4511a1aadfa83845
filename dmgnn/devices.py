"""The device and precision that settings name, and sending data to that device."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dmgnn.errors import DmgnnError
from dmgnn.ragged import Ints


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise DmgnnError("device is cuda, but torch finds no CUDA device; set device to auto")
    return torch.device(name)


def autocast(device: torch.device, precision: str) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Through pinned memory, since a copy from pageable memory may wait for the device."""
    if device.type == "cuda" and tensor.is_cpu:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def index_tensor(values: Ints) -> Tensor:
    return torch.from_numpy(np.array(values, np.int64, order="C"))


def on_device(values: Ints, like: Tensor) -> Tensor:
    return send(index_tensor(values), like.device)
