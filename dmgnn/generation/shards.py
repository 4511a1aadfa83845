"""Which pictures each detection job takes. A picture's shard follows from its id alone."""

from __future__ import annotations

from dmgnn.datasets.hashing import unit_hash

_PICTURES_PER_SHARD = 1000


def shard_count(pictures: int) -> int:
    """A power of two, so that a few more pictures seldom move the others."""
    return 1 << (max(pictures - 1, 0) // _PICTURES_PER_SHARD).bit_length()


def shard_of(image_id: str, shards: int) -> int:
    return int(unit_hash(image_id) * shards)
