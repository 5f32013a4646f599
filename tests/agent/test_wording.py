import re

import pytest
from fakes import NOW, ScriptedChat, new_memory, note, tell

from memopro.agent.wording import Writer, check
from memopro.errors import ReplyError
from memopro.memory.entry import Entry
from memopro.memory.wordings import Wordings

NOTE = "I lent Omar's drill to Sam, and he wants it by 5.30 on Friday."
ENTRY = Entry(1, "a", NOTE, NOW)
GOOD = "Get Omar's drill back from Sam, as he wants it by 5.30 on Friday."


def test_a_faithful_sentence_is_asked_for_once():
    model = ScriptedChat(GOOD)
    writer = Writer(model)
    assert [writer.word("drill", ENTRY), writer.word("drill", ENTRY)] == [GOOD, GOOD]
    assert len(model.asked) == 1


@pytest.mark.parametrize(
    "sentence",
    [
        "Return the drill to Sam by Monday.",
        "Return the drill and its 3 batteries.",
        "Paula wants the drill.",
        "Lending the drill to Sam.",
        "Wanted the drill by Friday.",
        NOTE,
    ],
)
def test_a_new_fact_or_a_quotation_is_refused(sentence):
    with pytest.raises(ReplyError):
        check(sentence, "drill", NOTE)


def test_the_second_try_can_use_only_the_notes_own_words():
    model = ScriptedChat("Return the drill by Monday.", GOOD)
    assert Writer(model).word("drill", ENTRY) == GOOD
    pattern = model.asked[1][1].pattern
    assert re.fullmatch(pattern, GOOD)
    assert not re.fullmatch(pattern, "Return the drill by Monday.")
    assert not re.fullmatch(pattern, "I lent the drill.")


def test_a_writer_that_ignores_its_form_is_an_error():
    with pytest.raises(ReplyError, match="adds monday"):
        Writer(ScriptedChat("Return the drill by Monday.")).word("drill", ENTRY)


def test_a_kept_wording_serves_the_next_run_unless_the_writer_has_changed(tmp_path):
    tell(memory := new_memory(tmp_path), note(NOTE))
    (entry,), revision, model = memory.entries(), memory.store.revision(), ScriptedChat(GOOD)
    asked = []
    for made_by in ("one", "one", "another"):
        assert Writer(model, Wordings(new_memory(tmp_path).store, made_by)).word("drill", entry) == GOOD
        asked.append(len(model.asked))
    assert (asked, memory.store.revision()) == ([1, 1, 2], revision)


def test_forgetting_a_note_erases_its_wording_even_one_that_is_being_written(tmp_path):
    tell(memory := new_memory(tmp_path), note(NOTE))
    (entry,), kept = memory.entries(), Wordings(memory.store, "one")
    kept.put(entry, "drill", GOOD)
    memory.forget([entry.id])
    kept.put(entry, "drill", GOOD)
    assert kept.get(entry, "drill") is None
    assert not any(b"back from Sam" in file.read_bytes() for file in tmp_path.glob("memory.*"))
