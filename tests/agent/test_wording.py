import re

import pytest
from fakes import ScriptedChat

from memopro.agent.wording import Writer, check
from memopro.errors import ReplyError

NOTE = "I lent Omar's drill to Sam, and he wants it by 5.30 on Friday."
GOOD = "Get Omar's drill back from Sam, as he wants it by 5.30 on Friday."


def test_a_faithful_sentence_is_asked_for_once():
    model = ScriptedChat(GOOD)
    writer = Writer(model)
    assert [writer.word("drill", NOTE), writer.word("drill", NOTE)] == [GOOD, GOOD]
    assert len(model.asked) == 1


@pytest.mark.parametrize(
    "sentence",
    [
        "Return the drill to Sam by Monday.",
        "Return the drill and its 3 batteries.",
        "Paula wants the drill.",
        "Lending the drill to Sam.",
        NOTE,
    ],
)
def test_a_new_fact_or_a_quotation_is_refused(sentence):
    with pytest.raises(ReplyError):
        check(sentence, "drill", NOTE)


def test_the_second_try_can_use_only_the_notes_own_words():
    model = ScriptedChat("Return the drill by Monday.", GOOD)
    assert Writer(model).word("drill", NOTE) == GOOD
    pattern = model.asked[1][1].pattern
    assert re.fullmatch(pattern, GOOD)
    assert not re.fullmatch(pattern, "Return the drill by Monday.")
    assert not re.fullmatch(pattern, "I lent the drill.")


def test_a_writer_that_ignores_its_form_is_an_error():
    with pytest.raises(ReplyError, match="adds monday"):
        Writer(ScriptedChat("Return the drill by Monday.")).word("drill", NOTE)
