"""Draws that depend on an id alone, so that adding or reordering records moves no other one."""

from __future__ import annotations

import hashlib


def unit_hash(key: str) -> float:
    """A number in [0, 1)."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6]) / 2**48


def short_hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:8]
