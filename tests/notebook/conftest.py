import pytest
from notebooks import Owner


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path / "m")
