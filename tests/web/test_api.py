import io
import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import assert_one_line, rows
from footage import write_clip
from PIL import Image
from served import next_event, serving

from memopro.web import limits

DRIPS = {"text": "The tap drips"}


def frame(size=(64, 48)):
    Image.new("RGB", size, "grey").save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def test_a_device_posts_frames_and_hears_the_reminder_on_the_stream(client):
    client.ok("POST", "notes", DRIPS)
    with client.open("GET", "/api/events") as stream:
        next_event(stream, "ready")
        watch = client.ok("POST", "watches?mode=streaming")["id"]
        while not client.ok("GET", f"watches/{watch}")["moments"]:
            client.ask("POST", f"watches/{watch}/frames", frame())
        said = next_event(stream, "reminder")
    assert (said["text"], said["watch"], said["proposal"]) == ("Your note says: “The tap drips.”", watch, 1)
    assert client.open("GET", f"/api/watches/{watch}/moments/0/picture").read().startswith(b"\xff\xd8")
    assert client.ask("POST", f"watches/{watch}/frames", frame()[:200])[0] == 400
    assert client.ask("POST", f"watches/{watch}/frames", frame((5000, 5000)))[0] == 400
    client.ok("DELETE", f"watches/{watch}")
    assert client.ask("POST", f"watches/{watch}/frames", frame())[0] == 409


def test_an_entry_is_found_corrected_and_forgotten_everywhere(client, tmp_path):
    client.ok("POST", "notes", DRIPS)
    watch = client.watched(write_clip(tmp_path / "c.mp4"))
    (hit,) = client.ok("GET", "search?q=tap")["hits"]
    assert client.ok("PUT", f"entries/{hit['id']}", {"text": "The tap drips badly"})["id"] == hit["id"]
    assert [loop["text"] for loop in client.ok("GET", "objects/taps")["loops"]] == ["The tap drips badly"]
    client.ok("DELETE", f"entries/{hit['id']}")
    left = [client.ok("GET", path) for path in ("search?q=x", "inbox?all=true", "refusals", f"watches/{watch['id']}")]
    assert "drips" not in json.dumps(left) and left[1]["proposals"] == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "m").iterdir() if path.is_file()} == {0o600}


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "notes", {"text": " "}, 400),
        ("POST", "notes", {"txt": "x"}, 400),
        ("POST", "notes", {"text": "x" * 20_001}, 400),
        ("POST", "notes", b"[" * 100_000, 400),
        ("POST", "inbox/99999999999999999999999/reject", None, 404),
        ("POST", "inbox/1/explode", None, 400),
        ("DELETE", "entries/a%2Fb", None, 404),
        ("GET", "watches/none", None, 404),
        ("POST", "watches/video?name=a.mp4", b"not a video", 400),
        ("POST", "watches/video", b"", 400),
        ("POST", "watches/video", b"#EXTM3U\nother.ts", 400),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_gets_its_status_and_one_message(client, method, path, body, status):
    found, answer = client.ask(method, path, body, **{"Content-Type": "application/json"})
    assert (found, list(answer)) == (status, ["error"])


def test_another_host_or_origin_is_refused(client):
    strangers = [
        {"Host": "notes.example"},
        {"Origin": "http://notes.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    assert [client.ask("POST", "notes", DRIPS, **headers)[0] for headers in strangers] == [403] * 4
    assert client.ask("GET", "loops", Origin=client.url) == (200, {"loops": []})
    assert "default-src 'self'" in client.open("GET", "/").headers["Content-Security-Policy"]


def test_size_rate_and_count_are_limited(serve, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 100)
    monkeypatch.setattr(limits, "REQUEST_BURST", 12)
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 0.001)
    with serve() as client:
        assert client.ask("POST", "notes", {"text": "x" * 200})[0] == 413
        assert client.ask("POST", "notes", iter([b" " * 200]), **{"Content-Type": "application/json"})[0] == 413
        assert [client.ask("POST", "watches")[0] for _ in range(4)] == [201, 201, 201, 429]
        assert [client.ask("GET", "loops")[0] for _ in range(7)] == [200] * 6 + [429]


def test_twenty_clients_lose_no_write(client):
    def work(n):
        for turn in range(3):
            assert client.ok("POST", "notes", {"text": f"Note c{n}t{turn}"})["added"] == 1
            assert client.ok("GET", f"search?q=c{n}t{turn}")["hits"][0]["text"] == f"Note c{n}t{turn}"
            client.ok("GET", "inbox")

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, range(20)))
    assert len(list(client.home.memory.entries())) == 60


def test_every_route_is_in_the_manual(client, request):
    manual = (request.config.rootpath / "docs/api.md").read_text()
    for path, methods in client.ok("GET", "openapi.json")["paths"].items():
        assert all(f"{method.upper()} {path}" in manual for method in methods), path


def test_a_killed_server_comes_back_with_its_inbox_and_the_terminal_shares_it(use, tmp_path, memopro):
    with serving(*use, TMPDIR=str(tmp_path)) as client:
        client.ok("POST", "notes", DRIPS)
        client.watched(write_clip(tmp_path / "c.mp4"))
        client.ok("POST", "inbox/1/edit", {"text": "Ring the plumber."})
        before = client.ok("POST", "inbox/1/snooze", {"hours": 2})
        client.process.kill()
    with serving(*use) as client:
        assert client.ok("GET", "inbox?all=true")["proposals"] == [before]
        assert rows(memopro("inbox", "done", 1, *use, "--json"))[0]["state"] == "done"
        assert client.ok("GET", "loops")["loops"] == []
        assert_one_line(memopro("serve", "--port", client.url.rpartition(":")[2], *use), 2, "--port")
    assert client.process.returncode == 0


def test_an_idle_server_dreams_and_sees_an_edit_by_itself(serve):
    with serve(**{"notebook.dream_idle_minutes": 0.001}) as client, client.open("GET", "/api/events") as stream:
        next_event(stream, "ready")
        (root := client.home.notebook.worktree.root).mkdir(exist_ok=True)
        (root / "heat.md").write_text("- The boiler is old.\n- Sam oiled a hinge of the boiler yesterday.\n")
        for _ in range(5):
            if not (root / "wiki/boiler.md").exists():
                next_event(stream, "memory")
        assert "The boiler is old." in client.ok("GET", "pages/wiki/boiler.md")["text"]
