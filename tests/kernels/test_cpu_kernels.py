import os
from functools import partial

import pytest
import torch

from dmgnn.errors import DmgnnError
from dmgnn.kernels import scatter
from dmgnn.kernels.message_passing import choose_kernel
from tests.kernels.agreement import GRAPHS, assert_matches_gru
from tests.scenes import AWKWARD, random_scene, real_scenes

pytestmark = pytest.mark.usefixtures("poisoned_buffers")


@pytest.fixture(params=["numba", "scatter", "torch-scatter"])
def kernel(request):
    if request.param == "numba":
        return "numba"
    with_extra = request.param == "torch-scatter"
    if with_extra and not scatter.has_torch_scatter("cpu"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("torch-scatter is not installed")
    return partial(scatter.message_sums, use_torch_scatter=with_extra)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graph(kernel, graph, name):
    assert_matches_gru(kernel, [AWKWARD[name]], graph)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("hidden", [1, 7, 8, 13, 32, 50, 128])
def test_batches_of_random_and_awkward_graphs(kernel, graph, hidden):
    scenes = [random_scene(100 * hidden + n) for n in range(12)]
    assert_matches_gru(kernel, [*scenes[:6], *AWKWARD.values(), *scenes[6:]], graph, hidden)


@pytest.mark.parametrize("graph", GRAPHS)
def test_real_graphs(kernel, graph):
    assert_matches_gru(kernel, list(real_scenes().values())[:16], graph)


def test_saturated_gates(kernel):
    assert_matches_gru(kernel, list(AWKWARD.values()), "relation_graph", scale=8.0)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("threads", [1, 3, 8, 64])
def test_numba_on_any_number_of_threads(graph, threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    assert_matches_gru("numba", [*AWKWARD.values(), *map(random_scene, range(9))], graph)


def test_default_kernels():
    assert choose_kernel("auto", torch.device("cpu")) == "numba"
    assert choose_kernel("auto", torch.device("cuda")) == "scatter"
    with pytest.raises(DmgnnError, match="numba kernel does not run on cuda"):
        choose_kernel("numba", torch.device("cuda"))
