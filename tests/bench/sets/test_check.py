import json

import pytest
from footage import cut_short

from memopro.bench.dataset import samples


def problems(bench, folder, *options):
    done = bench("check", folder, "--json", *options)
    found = json.loads(done.out)["problems"]
    assert done.code == (2 if found else 0)
    return [(problem["uid"], problem["message"].replace(f"{folder}/", "")) for problem in found]


def test_a_sound_set_is_counted(bench, sound_set):
    (sound_set / "windows.json").write_text('{"b": null}')
    (sound_set / "trigger/b.json").unlink()
    assert "3 sample(s), 2 positive and 1 negative. No problems." in bench("check", sound_set, "--decode").out


def test_every_problem_is_reported_at_once(bench, sound_set):
    (sound_set / "uids.txt").write_text("a\nb\na\n../x\nc\n")
    (sound_set / "windows.json").write_text('{"c": [[3, 1], [2, 0]], "typo": null}')
    cut_short(sound_set / "clips/a.mp4")
    (sound_set / "trigger/a.json").write_text('{"trigger_window": [2,')
    (sound_set / "visibility/a.json").unlink()
    (sound_set / "full_history/b.jsonl").write_text(
        '{"cid": "1", "day": 1, "t": 0, "text": "Ok."}\n{"cid": "2", "day\n{"cid": "1", "day": 1, "t": 0, "text": "A"}'
        '\n{"cid": "3", "day": "Monday", "t": 0, "text": " "}\n'
    )
    (sound_set / "trigger/b.json").write_text('{"trigger_window": [1, 9]}')
    (sound_set / "memory/b.json").write_text("[]")
    (sound_set / "visibility/b.json").write_text('{"clip_duration": 3, "observations": [{"t": 0, "state": "maybe"}]}')
    (sound_set / "full_history/c.jsonl").write_text("")
    (sound_set / "memory/c.json").write_text('[{"memories": [{"kind": "vague", "text": "x"}]}]')
    sightings = [{"t": t, "state": "no"} for t in (30, 2)]
    (sound_set / "visibility/c.json").write_text(json.dumps({"clip_duration": 8, "observations": sightings}))
    expected = [
        (None, 'uids.txt line 3: "a" is listed twice'),
        (None, "uids.txt line 4: '../x' cannot name a file"),
        (None, 'windows.json: "typo" has no clip'),
        (None, "windows.json: c: 0: the window [3, 1] ends before it starts"),
        (None, "windows.json: c: 1: the window [2, 0] ends before it starts"),
        ("a", "clips/a.mp4 "),
        ("a", "trigger/a.json line 1: this is not JSON"),
        ("a", "visibility/a.json is missing"),
        ("b", "full_history/b.jsonl line 2: this is not valid JSON"),
        ("b", 'full_history/b.jsonl line 3: the cid "1" came earlier too'),
        ("b", 'full_history/b.jsonl line 4: day: "Monday" should be a valid integer'),
        ("b", "full_history/b.jsonl line 4: text"),
        ("b", "trigger/b.json: the window [1, 9] runs past the clip's end at 3 s"),
        ("b", "memory/b.json: the clip has a window, but no memory"),
        ("b", 'visibility/b.json: observations.0.state: "maybe" should be'),
        ("c", "full_history/c.jsonl has no rows"),
        ("c", 'memory/c.json: 0.memories.0.kind: "vague" should be'),
        ("c", "visibility/c.json: clip_duration is 8 s, but the clip lasts 3 s"),
        ("c", "visibility/c.json: the observation at 30 s is past"),
        ("c", "visibility/c.json: the observation at 2 s is out of order"),
    ]
    found = zip(problems(bench, sound_set), expected, strict=True)
    assert [(uid, message[: len(start)]) for (uid, message), (_, start) in found] == expected


def test_one_hopeless_history_does_not_bury_the_other_problems(bench, sound_set):
    (sound_set / "full_history/a.jsonl").write_text('{"cid": "1", "day": 1, "t": 0}\n' * 500)
    (sound_set / "clips/c.mp4").unlink()
    *_, (_, more), (_, last) = found = problems(bench, sound_set)
    assert len(found) == 22
    assert "at least 480 more" in more
    assert last.startswith("clips/c.mp4 is missing")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_sound(bench, sound_set, encoding):
    for path in [sound_set / "uids.txt", *sound_set.glob("*/*.json*")]:
        path.write_bytes(path.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    assert problems(bench, sound_set) == []
    assert [sample.uid for sample in samples(sound_set)] == ["a", "b", "c"]


def test_a_folder_that_is_no_set_says_so(bench, tmp_path):
    assert problems(bench, tmp_path) == [(None, "uids.txt is missing. A data set lists its uids there, one a line.")]


@pytest.mark.parametrize("command", ["check SET", "negatives SET --out NEW", "prepare SPECS --videos DIR --out SET"])
def test_the_set_commands_take_a_config_like_any_other(memopro, command):
    done = memopro("bench", *command.split(), "--config", "paper", "--set", "retriever.kk=1")
    assert done.returncode == 2 and 'unknown key "retriever.kk"' in done.stderr
