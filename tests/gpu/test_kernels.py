"""The kernels on a real card."""

from dataclasses import replace
from functools import partial

import pytest
import torch

from dmgnn.kernels import scatter
from dmgnn.kernels.message_passing import BiGruMessages
from tests.kernels.agreement import BFLOAT16_TOLERANCE, GRAPHS, assert_matches_gru
from tests.scenes import AWKWARD, batch_of, random_scene, real_scenes

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

DEVICE = "cuda"
MIXED = [*map(random_scene, range(6)), *AWKWARD.values(), *map(random_scene, range(6, 12))]


@pytest.fixture
def triton_operation():
    from dmgnn.kernels.gpu import operation

    return operation


@pytest.fixture(params=["triton", "scatter", "torch-scatter"])
def kernel(request):
    if request.param == "triton":
        return request.getfixturevalue("triton_operation").message_sums
    with_extra = request.param == "torch-scatter"
    if with_extra and not scatter.has_torch_scatter(DEVICE):
        pytest.skip("torch-scatter is not installed")
    return partial(scatter.message_sums, use_torch_scatter=with_extra)


@pytest.mark.usefixtures("poisoned_buffers")
class TestAgreement:
    @pytest.mark.parametrize("graph", GRAPHS)
    @pytest.mark.parametrize("name", AWKWARD)
    def test_awkward_graph(self, kernel, graph, name):
        assert_matches_gru(kernel, [AWKWARD[name]], graph, device=DEVICE)

    @pytest.mark.parametrize("graph", GRAPHS)
    @pytest.mark.parametrize("hidden", [1, 7, 50, 128, 300, 512])
    def test_batches_of_random_and_awkward_graphs(self, kernel, graph, hidden):
        assert_matches_gru(kernel, MIXED, graph, hidden, DEVICE)

    @pytest.mark.parametrize("graph", GRAPHS)
    def test_real_graphs(self, kernel, graph):
        assert_matches_gru(kernel, list(real_scenes().values())[:16], graph, device=DEVICE)

    def test_saturated_gates(self, kernel):
        scenes = list(AWKWARD.values())
        assert_matches_gru(kernel, scenes, "relation_graph", device=DEVICE, scale=8.0)

    @pytest.mark.parametrize("graph", GRAPHS)
    @pytest.mark.parametrize("hidden", [50, 128])
    def test_bfloat16(self, kernel, graph, hidden):
        with torch.autocast(DEVICE, torch.bfloat16):
            assert_matches_gru(kernel, MIXED, graph, hidden, DEVICE, tolerance=BFLOAT16_TOLERANCE)

    @pytest.mark.parametrize("graph", GRAPHS)
    def test_triton_in_several_chunks(self, triton_operation, graph, monkeypatch):
        monkeypatch.setattr(triton_operation, "SCRATCH_BYTES", 50_000)
        assert_matches_gru(triton_operation.message_sums, MIXED, graph, device=DEVICE)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("bfloat16", [False, True], ids=["float32", "bfloat16"])
def test_the_host_never_waits(kernel, graph, bfloat16):
    batch = batch_of(MIXED)
    on_host = getattr(batch, graph)
    messages = BiGruMessages(50, kernel).to(DEVICE)
    states = torch.randn(int(on_host.node_ptr[-1]), 50, device=DEVICE, requires_grad=True)
    edges = torch.randn(max(batch.label_counts), 50, device=DEVICE, requires_grad=True)

    # The first round compiles. Each has new neighbours, so their edge lists are built within it.
    for mode in ("default", "error"):
        neighbours = on_host.to(torch.device(DEVICE))
        torch.cuda.set_sync_debug_mode(mode)
        try:
            with torch.autocast(DEVICE, torch.bfloat16, enabled=bfloat16):
                sums = messages(states, messages.prepare(edges), neighbours)
            sums.sum().backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")


def test_triton_reaches_nodes_beyond_32_bit_offsets(triton_operation):
    """The same graph gives the same results behind enough isolated nodes."""
    if torch.cuda.mem_get_info()[0] < 32 * 2**30:
        pytest.skip("needs 32 GiB of free GPU memory")
    hidden = 128
    batch = batch_of([AWKWARD["hub"]])
    graph = batch.relation_graph.to(torch.device(DEVICE))
    messages = BiGruMessages(hidden, triton_operation.message_sums).to(DEVICE)
    states = torch.randn(len(batch.predicates), hidden, device=DEVICE, requires_grad=True)
    edges = torch.randn(batch.label_counts[0], hidden, device=DEVICE)

    def results(isolated):
        shifted = replace(
            graph, receiver=graph.receiver + isolated, senders=graph.senders + isolated
        )
        padded = torch.nn.functional.pad(states, (0, 0, isolated, 0))
        sums = messages(padded, messages.prepare(edges), shifted)[isolated:]
        return sums, *torch.autograd.grad(sums.sum(), states)

    gates_per_node = 24 * hidden
    for far, near in zip(results(2**31 // gates_per_node + 1), results(0), strict=True):
        torch.testing.assert_close(far, near, rtol=0, atol=1e-5 * near.abs().max().item())
