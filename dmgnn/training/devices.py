"""Choosing the device that a setting names."""

from __future__ import annotations

import torch

from dmgnn.errors import DmgnnError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and not torch.cuda.is_available():
        raise DmgnnError("device is cuda, but torch finds no CUDA device; set device to auto")
    return torch.device(name)
