import pytest
import torch

pytest.register_assert_rewrite("tests.kernels.agreement")


@pytest.fixture
def poisoned_buffers():
    """Fills `torch.empty` with NaN, so that a value that was never written cannot pass."""
    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)
