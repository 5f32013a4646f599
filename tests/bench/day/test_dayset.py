import json

import pytest
from day_sets import MATTERS, clip

from memopro.bench.day import history
from memopro.bench.day.dayset import read_day
from memopro.errors import InputError

TAP = MATTERS[0]


def read(folder, **keys):
    (folder / "day.json").write_text(json.dumps({"matters": MATTERS, "clips": [clip(tap=[[0, 3]])]} | keys))
    return read_day(folder)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": 2, "new": 1}, "has format 2"),
        ({"date": "04/05/2026"}, "YYYY-MM-DD"),
        ({"matters": []}, "matters: "),
        ({"matters": [TAP, TAP]}, 'the matter "tap" is there twice'),
        ({"matters": [TAP, TAP | {"name": "sink"}]}, 'the note "The tap drips" is there twice'),
        ({"matters": [TAP | {"setled_by": "Done"}]}, 'matters.0: the key "setled_by"'),
        ({"matters": [TAP | {"note": " "}]}, "matters.0.note: it is blank"),
        ({"matters": [TAP | {"days_ago": True}]}, "matters.0.days_ago"),
        ({"matters": [TAP | {"settled_by": "Done"}]}, "needs both"),
        ({"matters": [TAP | {"settled_by": "Done", "settled_days_ago": 10}]}, "settled before it is noted"),
        ({"clips": [clip(sink=[[0, 1]])]}, 'a.mp4 shows "sink"'),
        ({"clips": [clip(tap=[[5, 1]])]}, "clips.0.things.0.windows.0: the window starts at 5 s"),
        ({"clips": [clip(tap=[[0, float("nan")]])]}, "finite"),
        ({"clips": [clip(tap=[[300, 900]]) | {"duration_s": 30}]}, "a.mp4 lasts 30 s"),
        ({"clips": [clip(), clip()]}, 'the file "a.mp4" is there twice'),
        ({"clips": [clip("../a.mp4")]}, "plain name"),
        ({"clips": [clip(split="../up")]}, "letters, digits"),
        ({"history": "../diary.md"}, "inside the set's folder"),
    ],
)
def test_a_bad_set_gets_one_message_with_the_place(tmp_path, keys, words):
    with pytest.raises(InputError) as raised:
        read(tmp_path, **keys)
    assert str(raised.value).startswith(str(tmp_path / "day.json")) and words in str(raised.value)


def test_an_unknown_split_names_those_that_there_are(tmp_path):
    with pytest.raises(InputError, match="Give one of: fit, held-out"):
        read(tmp_path, clips=[clip(split="fit"), clip("b.mp4", "held-out")]).recordings("test")


def test_notes_are_dated_back_from_the_sets_day_and_one_is_settled_after_it_is_noted(tmp_path):
    notes = history.matter_notes(read(tmp_path, date="2026-03-10"))
    expected = [
        (1, "The tap drips"),
        (2, "Oil the gate"),
        (3, "Rewire the lamp"),
        (3, "Lamp done"),
        (7, "Buy more rice"),
    ]
    assert [(note.time.day, note.text) for note in notes] == expected


def test_a_history_from_after_the_recordings_asks_for_their_date(tmp_path):
    (tmp_path / "diary.txt").write_text("2026-03-04 Walked the dog\n")
    with pytest.raises(InputError, match='Give their "date"'):
        history.background(tmp_path, read(tmp_path, history="diary.txt"))
    dated = read(tmp_path, history="diary.txt", date="2026-03-04")
    assert [note.text for note in history.background(tmp_path, dated)] == ["Walked the dog"]
