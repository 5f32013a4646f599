from fakes import NOW

from memopro.memory.entry import Entry
from memopro.proposals.checks import Once
from memopro.proposals.drafts import Evidence, Reminder


def reminder(text, *keys):
    entries = tuple(Entry(key, str(key), "note", NOW) for key in keys)
    return Reminder(0, text, (), Evidence("note", entries, "tap") if keys else None)


def test_neither_new_words_nor_a_new_entry_make_a_loop_new():
    checks = Once()
    drafts = [
        reminder("Mend the tap.", 1),
        reminder("See to that leak.", 1),
        reminder("It drips.", 7, 1),
        reminder("Oil the gate.", 2),
    ]
    assert [checks.review(draft) is None for draft in drafts] == [True, False, False, True]
    assert [said.text for said in checks.said] == ["Mend the tap.", "Oil the gate."]


def test_the_same_words_are_not_said_twice_even_without_evidence():
    checks = Once()
    assert checks.review(reminder("Mend the tap.")) is None
    assert checks.review(reminder("Mend that tap!")) == "This was already said."
