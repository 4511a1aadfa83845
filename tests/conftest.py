import os

import pytest

from dmgnn.threads import configure_threads

configure_threads()
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

pytest.register_assert_rewrite("tests.kernels.agreement")


@pytest.fixture
def poisoned_buffers():
    """Fills `torch.empty` with NaN, so that a value that was never written cannot pass."""
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)
