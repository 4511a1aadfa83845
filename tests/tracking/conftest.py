import pytest

from tests.tracking.results import enter_checkout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    folder = tmp_path / "a folder's name"
    enter_checkout(folder, monkeypatch)
    return folder
