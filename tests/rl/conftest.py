import pytest
from commands import sensible, served_profile
from mock_server import MockServer
from tiny_training import write_model, write_recipe, write_states


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def recipe(tmp_path, tiny):
    return write_recipe(tmp_path / "recipe.yaml", tiny)


@pytest.fixture
def states(tmp_path):
    return write_states(tmp_path / "states")


@pytest.fixture
def server():
    with MockServer(sensible) as running:
        yield running


@pytest.fixture
def profile(tmp_path, server):
    return served_profile(tmp_path, server.url)
