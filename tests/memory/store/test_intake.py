from datetime import datetime, timedelta

import pytest
from fakes import NOW, new_memory, note, open_texts, tell

from memopro.errors import InputError
from memopro.memory.entry import Note, Source, Tally
from memopro.memory.ledger.loops import watch_list


def texts(memory):
    return [entry.text for entry in memory.entries()]


def test_adding_a_file_twice_changes_nothing_even_on_another_day():
    memory, notes = new_memory(), [Note("undated"), Note("relative", days_before=3), note("dated", 2)]
    tell(memory, *notes, origin="a.txt")
    before, revision = list(memory.entries()), memory.version()
    assert tell(memory, *notes, origin="a.txt", now=NOW + timedelta(9)) == Tally(skipped=3)
    assert (list(memory.entries()), memory.version()) == (before, revision)


def test_an_edited_file_replaces_only_its_changed_lines(memory):
    tell(memory, note("one", 3, id="1"), note("two", 2, id="2"), origin="a.txt")
    memory.embedder.embedded.clear()
    assert tell(memory, note("deux", 2, id="2"), note("one", 3, id="1"), origin="a.txt") == Tally(1, 1, 1)
    assert [(entry.id, entry.text) for entry in memory.entries()] == [("1", "one"), ("2", "deux")]
    assert memory.embedder.embedded == ["deux"]


def test_mending_a_typo_reopens_nothing():
    memory, closer = new_memory(), Note("Mended the tap")
    tell(memory, Note("Mend an old rusyt one, the tap"), closer, Note("Mend an olde, the gate", id="g"), origin="a.txt")
    memory.decide(["g"], False, NOW)
    edited = Note("Mend an old rusty one, the tap"), closer, Note("Mend an old, the gate", id="g")
    assert tell(memory, *edited, origin="a.txt", now=NOW + timedelta(5)) == Tally(2, 1, 2)
    assert (len(memory.loops()), open_texts(memory)) == (2, [])


def test_a_line_reworded_into_another_task_is_not_born_closed(memory):
    tell(memory, Note("Mend for old Tom the drill", id="d"), origin="a.txt")
    memory.decide(["d"], False, NOW)
    tell(memory, Note("Mend for old Tom the ladder"), origin="a.txt")
    assert watch_list(memory.loops()) == ["ladder"]


def test_a_line_put_above_the_one_that_settles_it_is_closed(memory):
    tell(memory, note("Mended the tap"), origin="a.md")
    tell(memory, note("Mend the tap"), note("Mended the tap"), origin="a.md")
    assert (texts(memory), open_texts(memory)) == (["Mend the tap", "Mended the tap"], [])


def test_ticking_a_box_in_an_old_list_closes_its_loop_today(memory):
    tell(memory, note("see to the tap", 9, box="open"), note("Still the tap", 5), origin="a.md")
    tell(memory, note("see to the tap", 9, box="ticked"), note("Still the tap", 5), origin="a.md")
    assert [loop.is_open for loop in memory.loops()] == [False]


def test_a_line_moved_to_another_file_keeps_the_owners_decision():
    memory, line = new_memory(), note("Mend the tap", id="t")
    tell(memory, line, origin="a.md")
    memory.decide(["t"], False, NOW)
    assert memory.remember([[Source("a.md", ()), Source("b.md", (line,))]], NOW) == [Tally(skipped=1)]
    assert open_texts(memory) == []


def test_a_renamed_file_replaces_its_lines_but_a_deleted_one_keeps_them(memory):
    tell(memory, note("one"), note("two"), note("three"), origin="/gone/old.md")
    tell(memory, note("one"), note("four"), note("five"), origin="/gone/deleted.md")
    assert tell(memory, note("one"), note("two"), origin="/gone/new.md").removed == 1
    assert texts(memory) == ["one", "two", "four", "five"]


def test_a_forgotten_line_does_not_come_back_from_an_older_export(memory):
    tell(memory, Note("secret"))
    (entry,) = memory.entries()
    memory.forget([entry.id])
    assert tell(memory, Note(entry.text, entry.id, entry.time), origin="export.jsonl").added == 0


def test_a_line_in_two_files_lives_until_both_drop_it(memory):
    tell(memory, note("shared"), origin="a.txt")
    assert tell(memory, note("shared"), origin="copy.txt") == Tally(skipped=1)
    tell(memory, origin="a.txt")
    assert texts(memory) == ["shared"]
    tell(memory, origin="copy.txt")
    assert texts(memory) == []


def test_two_files_that_reuse_an_id_lose_neither_line(memory):
    tell(memory, note("first", 2, id="c1"), origin="a.jsonl")
    tell(memory, note("second", 1, id="c1"), origin="b.jsonl")
    first, second = memory.entries()
    assert (first.id, second.text) == ("c1", "second")
    assert second.id.startswith("c1~")


def test_a_line_repeated_in_one_file_is_kept_each_time():
    assert tell(new_memory(), note("fed the cat"), note("fed the cat"), origin="a.txt").added == 2


def test_the_same_words_typed_on_another_day_are_a_new_entry(memory):
    days = [NOW, NOW + timedelta(hours=1), NOW + timedelta(1)]
    assert [tell(memory, Note("The tap drips."), now=now).added for now in days] == [1, 0, 1]


def test_days_before_count_back_from_now_and_keep_the_time_of_day(memory):
    tell(memory, Note("x", days_before=10, second=3661))
    assert next(memory.entries()).time == datetime(2026, 6, 20, 1, 1, 1)


def test_a_date_outside_the_calendar_refuses_the_whole_input(memory):
    with pytest.raises(InputError, match=r"a\.jsonl.*outside the calendar"):
        tell(memory, Note("fine"), Note("x", days_before=1e9), origin="a.jsonl")
    assert texts(memory) == []


def test_forgetting_leaves_no_byte_of_the_entry_on_disk(tmp_path):
    memory = new_memory(tmp_path)
    tell(memory, note("Mend the zeppelin", 2, id="z"), note("Saw the boat", 1), origin="a.txt")
    assert b"zeppelin" in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    memory.forget(["z"])
    assert b"zeppelin" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (texts(memory), memory.loops()) == (["Saw the boat"], [])


def test_a_forgotten_line_stays_forgotten_when_its_file_is_read_again(memory):
    tell(memory, note("secret", id="s"), origin="a.txt")
    memory.forget(["s"])
    assert tell(memory, note("secret", id="s"), origin="a.txt") == Tally(skipped=1)
    assert texts(memory) == []


def test_a_forgotten_note_can_be_typed_again(memory):
    tell(memory, Note("typed", id="t"))
    memory.forget(["t"])
    assert tell(memory, Note("typed", id="t")).added == 1


def test_forgetting_the_closing_entry_reopens_its_loop(memory):
    tell(memory, note("Mend the tap", 5), note("Mended the tap", 2, id="done"))
    memory.forget(["done"])
    assert open_texts(memory) == ["Mend the tap"]


def test_one_unknown_id_forgets_nothing(memory):
    tell(memory, note("kept", id="k"))
    with pytest.raises(InputError, match='"nope"'):
        memory.forget(["k", "nope"])
    assert texts(memory) == ["kept"]
