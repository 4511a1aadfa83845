"""Who sends messages to whom, in space linear in the number of relations."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from dmgnn.devices import send

SIDES = 2  # 0: in-neighbours, 1: out-neighbours


@dataclass(frozen=True)
class Neighbours:
    """The messages of a batch of disjoint graphs, grouped into slots.

    A slot is one receiver and one edge, heard from a run of `senders`. Runs are ascending and
    may be shared between slots. Each graph has as many slots on one side as on the other.
    """

    receiver: Tensor  # [2, slots] node
    edge: Tensor  # [2, slots] row of the edge table
    first: Tensor  # [2, slots] where the slot's run starts in `senders`
    count: Tensor  # [2, slots] messages of the slot
    senders: Tensor  # [runs' length] node
    skips_receiver: bool  # each run holds its slot's receiver, and one copy of that is passed over
    node_ptr: Tensor  # [graphs + 1]
    slot_ptr: Tensor  # [graphs + 1]
    messages: tuple[int, int]  # per side; known on the host, so that no device is waited for

    def to(self, device: torch.device) -> Neighbours:
        names = ("receiver", "edge", "first", "count", "senders", "node_ptr", "slot_ptr")
        moved: dict[str, Any] = {name: send(getattr(self, name), device) for name in names}
        return replace(self, **moved)

    @cached_property
    def message_ptr(self) -> Tensor:
        """[2, slots + 1]: where each slot's messages start within its side."""
        return torch.nn.functional.pad(self.count.cumsum(1), (1, 0))

    @cached_property
    def edge_lists(self) -> list[tuple[Tensor, Tensor]]:
        """Per side, the slot and the sender of every message, sorted by slot."""
        return [self._edge_list(side) for side in range(SIDES)]

    def _edge_list(self, side: int) -> tuple[Tensor, Tensor]:
        total = self.messages[side]
        slot = torch.repeat_interleave(self.count[side], output_size=total)
        shift = self.first[side] - self.message_ptr[side, :-1]
        position = torch.arange(total, device=slot.device) + shift[slot]
        if self.skips_receiver:
            position += self.senders[position] >= self.receiver[side, slot]
        return slot, self.senders[position]
