"""The object graph and the relation graph of a batch of scenes, as neighbourhoods."""

from __future__ import annotations

import numpy as np

from dmgnn.devices import index_tensor
from dmgnn.kernels.neighbours import SIDES, Neighbours
from dmgnn.ragged import Ints, Ragged, owners


def object_neighbours(
    ends: Ints, predicates: Ints, object_ptr: Ints, relation_ptr: Ints
) -> Neighbours:
    """Objects are nodes. `ends` is [2, relations]: subjects, then objects.

    A relation's object hears its subject as an in-neighbour, and the reverse on the out side.
    """
    return _neighbours(
        receiver=ends[::-1],
        edge=np.stack([predicates, predicates]),
        first=np.arange(ends.size).reshape(ends.shape),
        count=np.ones_like(ends),
        senders=ends.reshape(-1),
        skips_receiver=False,
        node_ptr=object_ptr,
        slot_ptr=relation_ptr,
    )


def relation_neighbours(
    ends: Ints, names: Ints, incident: Ragged, relation_ptr: Ints
) -> Neighbours:
    """Relations are nodes. `incident` lists, per object, the relations that touch it, ascending.

    A relation hears the others at its subject as in-neighbours, and those at its object as
    out-neighbours. The edge is the shared object's name.
    """
    return _neighbours(
        receiver=np.broadcast_to(np.arange(ends.shape[1]), ends.shape),
        edge=names[ends],
        first=incident.ptr[ends],
        count=incident.lengths[ends] - 1,
        senders=incident.values,
        skips_receiver=True,
        node_ptr=relation_ptr,
        slot_ptr=relation_ptr,
    )


def first_relation_step(
    ends: Ints, names: Ints, predicates: Ints, incident: Ragged, object_ptr: Ints
) -> tuple[Neighbours, Ints, Ints]:
    """A smaller graph that gives the relation graph's first step exactly.

    A relation starts as its predicate's vector, so those with one predicate at one object hear the
    same there, and a single node can stand for them. Returns those nodes' neighbourhoods, their
    predicates, and [relations, 2]: the row of their [nodes * sides] sums that each relation hears.
    """
    kinds = predicates.max(initial=0) + 1
    touches = np.sort(owners(incident.ptr) * kinds + predicates[incident.values])
    keys, senders = np.unique(touches, return_inverse=True)
    objects = np.broadcast_to(keys // kinds, (SIDES, len(keys)))
    side, stand_in = np.arange(SIDES)[:, None], np.searchsorted(keys, ends * kinds + predicates)
    count = np.zeros(objects.shape, np.int64)
    count[side, stand_in] = incident.lengths[ends] - 1
    node_ptr = np.searchsorted(objects[0], object_ptr)
    neighbours = _neighbours(
        receiver=np.broadcast_to(np.arange(len(keys)), objects.shape),
        edge=names[objects],
        first=incident.ptr[objects],
        count=count,
        senders=senders,
        skips_receiver=True,
        node_ptr=node_ptr,
        slot_ptr=node_ptr,
    )
    return neighbours, keys % kinds, (SIDES * stand_in + side).T


def _neighbours(skips_receiver: bool, **arrays: Ints) -> Neighbours:
    incoming, outgoing = arrays["count"].sum(1).tolist()
    tensors = {name: index_tensor(array) for name, array in arrays.items()}
    return Neighbours(**tensors, skips_receiver=skips_receiver, messages=(incoming, outgoing))
