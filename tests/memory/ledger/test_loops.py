from datetime import timedelta

from fakes import NOW, new_memory, note, open_texts, tell
from hypothesis import given, settings
from hypothesis import strategies as st

from memopro.memory.ledger.loops import watch_list


def test_a_later_entry_closes_only_its_own_loop(memory):
    tell(memory, note("Mend the tap", 9), note("Mend the gate", 8), note("Mended the tap", 2))
    tap, gate = memory.loops()
    assert (tap.is_open, tap.closed_by.text, gate.is_open) == (False, "Mended the tap", True)
    assert watch_list(memory.loops()) == ["gate"]


def test_an_earlier_entry_closes_nothing(memory):
    tell(memory, note("Mend the tap", 2), note("Mended the tap", 9))
    assert open_texts(memory) == ["Mend the tap"]


def test_lines_of_one_moment_follow_the_order_of_their_file(memory):
    tell(memory, note("Mended the gate"), note("Mend the gate"), note("Mend the tap"), note("Mended the tap"))
    assert open_texts(memory) == ["Mend the gate"]


def test_a_matter_that_comes_back_reopens_the_same_loop(memory):
    tell(memory, note("Mend the tap", 9), note("Mended the tap", 5), note("Still the tap", 1))
    (loop,) = memory.loops()
    assert loop.is_open
    assert [entry.text for entry in loop.entries] == ["Mend the tap", "Still the tap"]


def test_a_matter_noted_twice_is_one_loop(memory):
    tell(memory, note("Mend the tap", 9), note("Mend the tap", 3))
    assert len(memory.loops()) == 1


def test_routine_use_of_the_object_never_buries_the_closing_entry(memory):
    tell(memory, note("Mend the tap", 90), note("Mended at last the tap", 80))
    for day in range(20):
        tell(memory, note("the tap", day))
    assert open_texts(memory) == []
    memory.rebuild()
    assert open_texts(memory) == []


def test_an_item_carried_over_to_a_later_list_is_closed_by_its_tick_there(memory):
    tell(memory, note("oil the gate", 2, box="open"), note("Oil the gate.", 1, box="ticked"))
    assert open_texts(memory) == []


def test_an_appointment_far_ahead_does_not_freeze_the_owners_word(memory):
    tell(memory, note("Mend the tap", 9, id="t"), note("Dentist", -900))
    memory.decide(["t"], True, NOW - timedelta(5))
    tell(memory, note("Mended the tap", 1))
    assert open_texts(memory) == []


def outline(memory):
    """Of several copies of one line, a loop need cite only the newest."""
    return [(x.id, x.is_open, x.closed_by and x.closed_by.id, x.entries[-1].id) for x in memory.loops()]


@settings(max_examples=40)
@given(st.data())
def test_the_ledger_does_not_depend_on_the_order_of_arrival(data):
    line = st.tuples(st.sampled_from(["Mend", "Mended", "Still", "Saw"]), st.sampled_from(["tap", "gate"]))
    lines = data.draw(st.lists(line, max_size=7))
    notes = [note(f"{verb} the {thing}", 30 - n, id=str(n)) for n, (verb, thing) in enumerate(lines)]
    at_once, shuffled = new_memory(), new_memory()
    tell(at_once, *notes)
    for one in data.draw(st.permutations(notes)):
        tell(shuffled, one)
    assert outline(shuffled) == outline(at_once)
    for thing in ("tap", "gate"):
        verbs = [verb for verb, about in lines if about == thing and verb != "Saw"]
        assert (thing in watch_list(at_once.loops())) == ("Mend" in verbs and verbs[-1] != "Mended")


def test_a_ticked_box_is_closed_and_leaves_a_like_item_open(memory):
    tell(memory, note("oil the gate", box="open"), note("Mended the gate", box="ticked"), origin="list.md")
    assert {loop.text: loop.is_open for loop in memory.loops()} == {"oil the gate": True, "Mended the gate": False}


def test_a_ticked_box_settles_the_same_matter_in_a_diary(memory):
    tell(memory, note("Mend the gate", 5), note("Mend the gate", 1, box="ticked"))
    assert open_texts(memory) == []


def test_the_owners_word_outranks_entries_and_survives_a_rebuild(memory):
    tell(memory, note("Mend the tap", 9, id="t"), note("Mend the gate", 9, id="g"), note("Mended the gate", 2))
    memory.decide(["t"], False, NOW)
    memory.decide(["g"], True, NOW)
    assert open_texts(memory) == ["Mend the gate"]
    memory.rebuild()
    assert open_texts(memory) == ["Mend the gate"]


def test_news_after_the_owners_word_counts_again(memory):
    tell(memory, note("Mend the tap", 9, id="t"))
    memory.decide(["t"], False, NOW - timedelta(5))
    tell(memory, note("Still the tap", 7))
    assert open_texts(memory) == []
    tell(memory, note("Still the tap", 1))
    assert open_texts(memory) == ["Mend the tap"]


def test_the_owner_can_make_a_loop_of_a_line_that_the_extractor_missed(memory):
    tell(memory, note("Funny noise from the boiler", 3, id="b"))
    assert memory.decide(["b"], True, NOW)[0].cues == ("boiler",)
    memory.rebuild()
    assert watch_list(memory.loops()) == ["boiler"]


def test_a_routine_line_costs_one_embedding_and_no_reading(memory):
    tell(memory, note("Mend the tap", 9), *(note(f"Walked the dog {n}", 5) for n in range(50)))
    memory.embedder.embedded.clear()
    tell(memory, note("Fed the dog"))
    assert (memory.embedder.embedded, memory.extractor.related) == (["Fed the dog"], [])
