import pytest
from commands import sensible
from mock_server import MockServer


@pytest.fixture
def server():
    with MockServer(sensible) as running:
        yield running
