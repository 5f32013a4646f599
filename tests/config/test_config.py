import pytest

from memopro import Config
from memopro.config.profiles import parse_assignment
from memopro.errors import InputError


def test_a_file_lies_over_the_profile_that_it_extends_and_under_overrides(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes("extends: vllm\r\nmodels:\r\n  main: {name: mine}\r\nretriever: {k: 9}\r\n".encode("utf-8-sig"))
    config = Config.load(
        path, dict(map(parse_assignment, ["retriever.k=3", "models.main.revision=2024", "gate.reuse=false"]))
    )
    main = config.models["main"]
    assert (main.name, main.server, main.revision, config.retriever.k, config.gate.reuse) == (
        "mine",
        "vllm",
        "2024",
        3,
        False,
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"perceiver.treshold": 1}, '--set: unknown key "perceiver.treshold". Did you mean "threshold"'),
        ({"models.main.ulr": "x"}, 'Did you mean "url"'),
        ({"zzz.k": 1}, 'unknown key "zzz". The keys here are: sensitivity, models'),
        ({"retriever.k": "many"}, "retriever.k: Input should be a valid integer"),
        ({"perceiver.threshold": "nan"}, "finite"),
        ({"gate.model": "other"}, "must be one of the names in models: main, writer"),
        ({"memory.ledger": False}, "need memory.ledger"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(overrides, message):
    with pytest.raises(InputError, match=message):
        Config.load("cpu", overrides)


def test_a_password_in_an_address_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="no password") as caught:
        Config.load("vllm", {"models.main.url": "http://me:hunter2@127.0.0.1/v1"})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\n b: 2", "line 2"),
        (b"- 1", "keys and values"),
        (b"extends: bad.yaml", "circle"),
        (b"\x80\x81", "UTF-8"),
        (b"extends: gone", 'no config ".*gone"'),
        (b"[" * 5000, "YAML"),
    ],
)
def test_a_broken_file_is_one_clear_line(tmp_path, content, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Config.load(tmp_path / "bad.yaml")


def test_the_default_key_is_not_sent_to_two_hosts(monkeypatch):
    two = {"models.writer.url": "http://127.0.0.2:8000/v1"}
    Config.load("vllm", two)
    monkeypatch.setenv("MEMOPRO_API_KEY", "secret")
    with pytest.raises(InputError, match="key_variable"):
        Config.load("vllm", two)
    Config.load("vllm", two | {"models.writer.key_variable": "MEMOPRO_API_KEY"})
