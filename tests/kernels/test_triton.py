"""The Triton kernel without a GPU: run by Triton's interpreter, and compiled for two cards.

Triton chooses between the two as it is imported, so each has a worker process of its own.
"""

import os
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch

from dmgnn.kernels.message_passing import BiGruMessages
from tests.kernels.agreement import BFLOAT16_TOLERANCE, GRAPHS, TOLERANCE, assert_matches_gru
from tests.scenes import AWKWARD, batch_of, random_scene, real_scenes, scene

SHARED_BYTES = {80: 163 * 1024, 90: 227 * 1024}  # the most that a block may have
SMALL = [record for name, record in AWKWARD.items() if name != "hub"]


def worker(initializer):
    if find_spec("triton") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("triton is not installed")
    with ProcessPoolExecutor(1, get_context("spawn"), initializer) as pool:
        yield lambda function, *args, **named: pool.submit(function, *args, **named).result()


@pytest.fixture(scope="module")
def interpreter():
    yield from worker(start_interpreter)


@pytest.fixture(scope="module")
def compiler():
    yield from worker(start_compiler)


def start_compiler():
    os.environ.pop("TRITON_INTERPRET", None)


def start_interpreter():
    os.environ["TRITON_INTERPRET"] = "1"
    import triton.language as tl
    from triton.runtime.interpreter import InterpreterBuilder

    torch.use_deterministic_algorithms(True, warn_only=True)  # fills unwritten scratch with NaN
    np.seterr(over="ignore")  # a saturated gate is 1 / (1 + inf)
    dot = InterpreterBuilder.create_dot

    def dot_of_floats(builder, left, right, *rest):
        """The interpreter would multiply the bit patterns of bfloat16 as integers."""
        widened = [builder.cast_impl(operand, tl.float32) for operand in (left, right)]
        return dot(builder, *widened, *rest)

    InterpreterBuilder.create_dot = dot_of_floats


def check(scenes, graph, bfloat16=False, slot_rows=256, scratch_bytes=None, **options):
    """The interpreter's time goes by programs, so most cases take tall tiles of slots."""
    from dmgnn.kernels.gpu import operation

    tiling = operation.SLOT_TILING
    options["tolerance"] = BFLOAT16_TOLERANCE if bfloat16 else TOLERANCE
    with (
        patch.multiple(
            operation,
            SLOT_TILING=tiling._replace(rows=slot_rows or tiling.rows),
            SCRATCH_BYTES=scratch_bytes or operation.SCRATCH_BYTES,
        ),
        torch.autocast("cpu", torch.bfloat16, enabled=bfloat16),
    ):
        assert_matches_gru(operation.message_sums, scenes, graph, **options)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graph(interpreter, graph, name):
    """All but the hub run with the very tiles of a GPU."""
    interpreter(check, [AWKWARD[name]], graph, slot_rows=256 if name == "hub" else None)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("hidden", [7, 50, 128])
def test_batches_of_random_and_awkward_graphs(interpreter, graph, hidden):
    scenes = [random_scene(100 * hidden + n) for n in range(4)]
    interpreter(check, [*scenes[:2], *SMALL, *scenes[2:]], graph, hidden=hidden)


def test_wide_states(interpreter):
    interpreter(check, [AWKWARD["self-loops"]], "relation_graph", hidden=300)


@pytest.mark.parametrize("graph", GRAPHS)
def test_real_graphs(interpreter, graph):
    interpreter(check, list(real_scenes().values())[:3], graph)


def test_saturated_gates(interpreter):
    interpreter(check, SMALL, "relation_graph", scale=8.0)


@pytest.mark.parametrize("graph", GRAPHS)
def test_bfloat16(interpreter, graph):
    interpreter(check, SMALL, graph, bfloat16=True)


@pytest.mark.parametrize("graph", GRAPHS)
def test_chunks_that_split_slots_and_outlast_one_side(interpreter, graph):
    """Forward chunks hold 12 messages, backward ones 2. The star's relations hear on one side."""
    star = scene(4, [(0, 1), (0, 2), (0, 3)])
    interpreter(check, [star, *SMALL], graph, scratch_bytes=6 * 1024)


def compile_launches(capability, hidden, bfloat16):
    """Runs the operation on both graphs, compiling each launch instead of making it."""
    import triton
    from triton.backends.compiler import GPUTarget

    from dmgnn.kernels.gpu.operation import message_sums

    card = SimpleNamespace(
        get_current_device=lambda: capability,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(card)
    run, binaries = triton.JITFunction.run, {}

    def compile_only(kernel, *args, warmup, **named):
        binary = run(kernel, *args, warmup=True, **named)
        binaries[binary.hash] = binary

    messages = BiGruMessages(hidden, message_sums)
    with patch.object(triton.JITFunction, "run", compile_only):
        for scenes in (SMALL, [AWKWARD["one relation"]], [AWKWARD["hub"]]):
            batch = batch_of(scenes)
            for neighbours in (batch.object_graph, batch.relation_graph):
                states = torch.randn(int(neighbours.node_ptr[-1]), hidden)
                with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                    prepared = messages.prepare(torch.randn(max(batch.label_counts), hidden))
                    sums = messages(states, prepared, neighbours)
                assert sums.dtype == torch.float32
                sums.sum().backward()
    return [resources(binary, triton.knobs.nvidia.cuobjdump.path) for binary in binaries.values()]


def resources(binary, cuobjdump):
    with TemporaryDirectory() as folder:
        cubin = Path(folder) / "kernel.cubin"
        cubin.write_bytes(binary.asm["cubin"])
        usage = subprocess.check_output([cuobjdump, "--dump-resource-usage", cubin], text=True)
    products = re.findall(r"mma\S*\.f32\.(\w+)\.", binary.asm["ptx"])
    return SimpleNamespace(
        name=binary.name,
        registers=int(re.search(r"REG:(\d+)", usage)[1]),
        spilled_bytes=int(re.search(r"STACK:(\d+)", usage)[1]),
        shared_bytes=binary.metadata.shared,
        operand_types=set(products),
        dots=binary.asm["ttir"].count("tt.dot "),
        split_dots=binary.asm["ttir"].count("inputPrecision = tf32x3"),
    )


@pytest.mark.parametrize("bfloat16", [False, True], ids=["float32", "bfloat16"])
@pytest.mark.parametrize("hidden", [50, 128])
@pytest.mark.parametrize("capability", SHARED_BYTES)
def test_compiles_within_the_limits_of_the_card(compiler, capability, hidden, bfloat16):
    binaries = compiler(compile_launches, capability, hidden, bfloat16)
    print(*binaries, sep="\n")
    assert len(binaries) == 8, "six kernels, two of them in both passes, whatever the batch"
    assert sum(binary.dots > 0 for binary in binaries) == 4
    for binary in binaries:
        assert binary.shared_bytes <= SHARED_BYTES[capability], binary
        assert binary.spilled_bytes == 0, binary
        if binary.dots:
            assert binary.operand_types == {"bf16" if bfloat16 else "tf32"}, binary
            # The interpreter multiplies in float32 whatever is asked, so it would pass plain TF32.
            assert bfloat16 or binary.split_dots == binary.dots, binary
