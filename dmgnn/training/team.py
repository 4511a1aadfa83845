"""The processes that share one training. Each takes some images of every batch."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, distributed

from dmgnn.graphs.batches import Examples, Selection
from dmgnn.ragged import Ints


def deal(examples: Examples, questions: Ints, hands: int) -> Ints:
    """A hand for each of those questions. An image stays whole, and the work is kept even."""
    images, image_of, asked = np.unique(
        examples.images[questions], return_inverse=True, return_counts=True
    )
    costs = examples.graphs.messages[images] + asked  # so that no graph is free
    loads, hand_of = [(0, hand) for hand in range(hands)], np.empty_like(images)
    for image in (-costs).argsort(kind="stable"):
        load, hand = loads[0]
        hand_of[image] = hand
        heapq.heapreplace(loads, (load + int(costs[image]), hand))
    return hand_of[image_of]


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes files."""
        return self.rank == 0

    def own(self, examples: Examples, questions: Ints) -> Ints:
        """This process's positions among those questions. It may get none."""
        return np.flatnonzero(deal(examples, questions, self.size) == self.rank)

    def sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def any(self, *flags: bool) -> list[bool]:
        return self.sum(torch.tensor(flags, dtype=torch.int32)).bool().tolist()


ALONE = Team()


def part_of(selection: Selection, positions: Ints) -> Selection:
    """The batch of the questions at those ascending positions."""
    visits, question_image = np.unique(selection.question_image[positions], return_inverse=True)
    return Selection(selection.images[visits], selection.questions[positions], question_image)


@contextmanager
def joined(device: torch.device) -> Iterator[Team]:
    """The processes that torchrun started on this machine, or just this one."""
    if not distributed.is_torchelastic_launched():
        yield ALONE
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    if device.type == "cuda":
        torch.cuda.set_device(distributed.get_node_local_rank())
    yield Team(distributed.get_rank(), distributed.get_world_size())
    distributed.destroy_process_group()  # not after an error, when it could wait for the others
