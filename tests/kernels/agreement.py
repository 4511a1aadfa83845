"""Holds a kernel to `nn.GRU`, run in float64 on messages listed from the definition."""

import torch

from dmgnn.kernels.message_passing import BiGruMessages
from dmgnn.kernels.reference import PARAMETERS, GatheredGru
from tests.scenes import batch_of, defined_messages

GRAPHS = ("object_graph", "relation_graph")
TOLERANCE = 1e-5  # of a tensor's largest magnitude
BFLOAT16_TOLERANCE = 3e-2


def assert_matches_gru(
    kernel, scenes, graph, hidden=50, device="cpu", scale=1.0, tolerance=TOLERANCE
):
    """Compares the sums and every gradient. `scale` multiplies the states and the edges."""
    torch.manual_seed(0)
    batch = batch_of(scenes)
    of_objects = graph == "object_graph"
    node_labels = batch.names if of_objects else batch.predicates
    edge_labels = batch.predicates if of_objects else batch.names
    states = scale * torch.randn(len(node_labels), hidden)
    edges = scale * torch.randn(batch.label_counts[1 if of_objects else 0], hidden)
    upstream = torch.randn(len(states), 4 * hidden)
    messages = BiGruMessages(hidden, kernel)

    reference = GatheredGru(messages).double()
    inputs = [states.double().requires_grad_(), edges.double().requires_grad_()]
    sums = reference(inputs[0], inputs[1][edge_labels], defined_messages(scenes, graph))
    sums.backward(upstream.double())
    expected = {"sums": sums.detach(), "states": inputs[0].grad, "edges": inputs[1].grad}
    for name in PARAMETERS:
        expected[name] = torch.stack([part.grad for part in reference.parts(name)])

    messages.to(device)
    inputs = [states.to(device).requires_grad_(), edges.to(device).requires_grad_()]
    neighbours = getattr(batch, graph).to(torch.device(device))
    sums = messages(inputs[0], messages.prepare(inputs[1]), neighbours)
    sums.backward(upstream.to(device))
    found = {"sums": sums.detach(), "states": inputs[0].grad, "edges": inputs[1].grad}
    for name in PARAMETERS:
        found[name] = getattr(messages, name).grad.flatten(0, 1)

    for name, value in expected.items():
        largest = value.abs().max().item() if value.numel() else 0.0
        torch.testing.assert_close(
            found[name].cpu().double(),
            value,
            rtol=0,
            atol=tolerance * largest,
            msg=lambda text, name=name: f"{name}: {text}",
        )
