import sqlite3
import stat

import pytest
from fakes import NOW

from memopro.errors import InputError
from memopro.memory.entry import Entry
from memopro.memory.retrievers import Recall
from memopro.proposals.checks import Once
from memopro.proposals.drafts import Evidence, Reminder
from memopro.proposals.record import FILE_NAME, Record

TAP, MORE = Entry(1, "t", "The tap drips", NOW), Entry(2, "m", "It still drips", NOW)


def speaks(checks, *entries):
    checks.worth_asking(Recall())
    return checks.review(Reminder(0, "Mend the tap.", (), Evidence("", entries, "tap"))) is None


def test_a_restart_repeats_nothing_until_the_cooldown_ends(tmp_path):
    said = [speaks(Once(Record(tmp_path, 100, lambda t=t: t)), TAP) for t in (0, 50, 99, 100, 150)]
    assert said == [True, False, False, True, False]


def test_one_long_watch_speaks_again_after_the_cooldown_in_the_same_words():
    now = [0]
    checks, said = Once(Record(None, 100, lambda: now[0])), []
    for now[0] in (0, 50, 100):
        said.append(speaks(checks, TAP))
    assert (said, len(checks.said)) == ([True, False, True], 1)


def test_a_new_entry_neither_ends_nor_prolongs_a_cooldown(tmp_path):
    turns = [(0, [TAP]), (60, [TAP, MORE]), (100, [TAP, MORE])]
    assert [speaks(Once(Record(tmp_path, 100, lambda t=t: t)), *entries) for t, entries in turns] == [True, False, True]


def test_two_watchers_of_one_memory_speak_once_between_them(tmp_path):
    watchers = [Once(Record(tmp_path, 100)) for _ in range(2)]
    assert [speaks(checks, TAP) for checks in watchers] == [True, False]


def test_a_time_stored_under_a_wrong_clock_does_not_silence_a_matter(tmp_path):
    assert [speaks(Once(Record(tmp_path, 100, lambda t=t: t)), TAP) for t in (10**9, 0)] == [True, True]


def test_the_file_is_private_and_holds_no_words(tmp_path):
    speaks(Once(Record(tmp_path, 100)), TAP)
    assert stat.S_IMODE((tmp_path / FILE_NAME).stat().st_mode) == 0o600
    assert b"tap" not in (tmp_path / FILE_NAME).read_bytes()


def test_a_damaged_or_newer_file_is_refused_with_its_remedy(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Record(tmp_path, 100)
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"said\.sqlite is damaged\. Delete it"):
        Record(tmp_path, 100)
