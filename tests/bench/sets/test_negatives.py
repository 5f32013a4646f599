import json

from memopro.bench.answers import Answers, load_answers
from memopro.bench.dataset import samples


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def report(folder):
    return json.loads((folder / "negatives.json").read_text())


def test_a_negative_is_the_same_clip_without_its_memory(bench, sound_set, tmp_path):
    before, new = contents(sound_set), tmp_path / "new"
    assert bench("negatives", sound_set, "--out", new).code == 0
    a, _, _ = samples(new)
    first, memory, last = (sound_set / "full_history/a.jsonl").read_text().splitlines()
    assert a.history.read_text().splitlines() == [first, last]
    assert a.clip.read_bytes() == before[sound_set / "clips/a.mp4"]
    assert load_answers(new, "a") == {"a": Answers((), ())}
    assert (new / "memory/a.json").read_text() == "[]\n"
    assert report(new)["version"] == 1
    assert report(new)["samples"][0]["removed"] == [{"cid": "c1", "text": json.loads(memory)["text"]}]
    assert "0 positive and 3 negative. No problems." in bench("check", new).out
    assert contents(sound_set) == before


def test_a_sample_in_doubt_is_left_out_and_said_to_be(bench, sound_set, tmp_path):
    memory = [{"memories": [{"kind": "semantic", "text": "You are allergic to walnuts and pecans."}]}]
    (sound_set / "memory/a.json").write_text(json.dumps(memory))
    done = bench("negatives", sound_set, "--out", tmp_path / "new", "--limit", 1)
    assert (done.code, [sample.uid for sample in samples(tmp_path / "new")]) == (0, ["b"])
    assert 'a: left out: no line, tag or passage clearly holds the memory "You are allergic' in done.out
    assert [sample["status"] for sample in report(tmp_path / "new")["samples"]] == ["unsure", "made"]


def test_overridden_windows_decide_what_is_positive_and_are_not_carried_over(bench, sound_set, tmp_path):
    (sound_set / "windows.json").write_text('{"a": null, "b": [0, 1]}')
    bench("negatives", sound_set, "--out", tmp_path / "new")
    assert [sample.uid for sample in samples(tmp_path / "new")] == ["b", "c"]
    assert load_answers(tmp_path / "new", "b")["b"].windows == ()


def test_a_broken_sample_fails_the_command_but_not_the_others(bench, sound_set, tmp_path):
    (sound_set / "clips/a.mp4").unlink()
    (sound_set / "full_history/b.jsonl").write_text("{")
    done = bench("negatives", sound_set, "--out", tmp_path / "new")
    assert (done.code, [sample.uid for sample in samples(tmp_path / "new")]) == (2, ["c"])
    assert "a.mp4 is missing" in done.out
    assert "b.jsonl line 1: this is not valid JSON" in done.out


def test_a_set_without_positives_is_refused(bench, sound_set, tmp_path):
    bench("negatives", sound_set, "--out", tmp_path / "new")
    assert "No negative could be made" in bench("negatives", tmp_path / "new", "--out", tmp_path / "newer").err


def test_only_its_own_output_is_ever_written_over(bench, sound_set, tmp_path):
    before = contents(sound_set)
    assert [bench("negatives", sound_set, "--out", tmp_path / "new").code for _ in range(2)] == [0, 0]
    assert "is the set itself" in bench("negatives", sound_set, "--out", sound_set).err
    assert "Give --out a new folder" in bench("negatives", tmp_path / "new", "--out", sound_set).err
    assert contents(sound_set) == before


def test_clips_are_copied_where_they_cannot_be_linked(bench, sound_set, tmp_path, monkeypatch):
    def other_disk(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr("pathlib.Path.hardlink_to", other_disk)
    bench("negatives", sound_set, "--out", tmp_path / "new")
    assert (tmp_path / "new/clips/a.mp4").read_bytes() == (sound_set / "clips/a.mp4").read_bytes()
