import pytest


@pytest.fixture
def bucket(tmp_path):
    """An empty folder that stands for a mounted bucket."""
    (tmp_path / "bucket").mkdir()
    return tmp_path / "bucket"
