import json
import time
from contextlib import closing

import numpy as np
import pytest
from fakes import ScriptedChat, new_memory, note, open_texts, tell
from listeners import conversation, introduce, needs_espeak, scripted_assembly, talk

from eval.speech import say, silence
from memopro.errors import InputError, ReplyError
from memopro.formats import read_path
from memopro.voice.questions import Said, sort_out
from memopro.voice.tone_search import turns_like
from memopro.voice.turn import to_json

MAN, WOMAN = "en-us", "en-us+f4"
WORDS = "Somebody left the garage door open all night."


def test_a_statement_opens_a_loop_a_question_is_answered_and_another_closes_it(memory):
    _, asked = talk(memory, "Mend the kettle.", "What about the kettle?")
    assert (asked.id, asked.answer, open_texts(memory)) == (
        None,
        "Today you noted: Mend the kettle.",
        ["Mend the kettle."],
    )
    _, asked, unknown = talk(memory, "Mended the kettle.", "did I mend the kettle", "Where is the giraffe?")
    assert "Mended the kettle." in asked.answer and open_texts(memory) == []
    assert unknown.answer == "I have nothing on that."


@pytest.mark.parametrize(
    ("text", "statement", "question"),
    [
        ("The tap drips. Where is the wrench?", "The tap drips.", "Where is the wrench?"),
        ("where did i leave my keys", "", "where did i leave my keys"),
        ("Tell me what Dr. Lee said.", "", "Tell me what Dr. Lee said."),
        ("Can you remind me to water the fern?", "I need to water the fern.", ""),
        ("Remember that the spare key is in the shed.", "The spare key is in the shed.", ""),
        ("When I get home I must call Ann.", "When I get home I must call Ann.", ""),
        ("Have to buy milk.", "Have to buy milk.", ""),
        ("Remind me when I get home to water the fern.", "I need to water the fern when I get home.", ""),
        ("Remind me when I have to leave.", "", "Remind me when I have to leave."),
        ("The tap leaks, can you remind me to fix it?", "The tap leaks. I need to fix it.", ""),
        ("I need milk, okay?", "I need milk.", ""),
        ("I fixed the tap, what else is open?", "I fixed the tap.", "what else is open?"),
        ("I met Ann, who is a vet.", "I met Ann, who is a vet.", ""),
        ("did the plumber call", "", "did the plumber call"),
        ("Did the dishes today.", "Did the dishes today.", ""),
        ("is sam coming on friday", "", "is sam coming on friday"),
        ("who took the ladder", "", "who took the ladder"),
        ("Remember that time we went to Rome?", "", "Remember that time we went to Rome?"),
        ("Note that down.", "", ""),
        ("Um, okay. Thank you.", "", ""),
    ],
)
def test_questions_are_told_from_statements(text, statement, question):
    assert sort_out(text) == Said(statement, question)


def test_partial_words_give_facts_at_the_end_of_the_turn():
    tell(memory := new_memory(), note("The keys are in the bowl"), note("The cat is fed"))
    with conversation(memory) as listening:
        for partial in ("where", "where are the", "where are the keys"):
            listening.hear_words(partial)
        turn = listening.end_turn()
        assert listening.end_turn() is None
    assert turn.facts[0].entry.text == "The keys are in the bowl" and "in the bowl" in turn.context


def test_a_model_words_the_answer_from_the_facts_and_its_failure_is_no_answer():
    tell(memory := new_memory(), note("The keys are <image> in the bowl"))
    assembly = scripted_assembly(**{"voice.answers": "model"})
    assembly.chats["writer"] = model = ScriptedChat("In the bowl.", ReplyError("cut off"))
    with conversation(memory, assembly) as listening:
        assert listening.end_turn("Which bowl was it?").answer == "In the bowl."
        with pytest.raises(ReplyError):
            _ = listening.end_turn("Which bowl was it?").answer
    assert "‹image› in the bowl" in model.asked[0][0][-1].text


def test_silence_and_noise_store_nothing():
    noise = np.random.default_rng(0).normal(0, 0.1, 48_000).astype(np.float32)
    hum = np.sin(np.arange(48_000) / 6, dtype=np.float32) / 4
    with conversation(memory := new_memory()) as listening:
        assert listening.spoken(np.concatenate([silence(2), noise, hum, silence(1)]), "Mend the words.") == []
    assert list(memory.entries()) == []


@needs_espeak
def test_a_short_pause_keeps_a_turn_going_and_a_long_one_ends_it():
    half = np.trim_zeros(say("The garage door", MAN, pause_s=0).round(2))
    with conversation(new_memory()) as listening:
        assert len(listening.spoken(np.concatenate([half, silence(0.3), half, silence(1)]), "One.")) == 1
        assert len(listening.spoken(np.concatenate([half, silence(0.9), half, silence(1)]), "Two.")) == 2


@needs_espeak
def test_a_turn_that_cannot_be_transcribed_is_an_error_and_the_next_is_heard():
    with conversation(new_memory()) as listening:
        assert listening.spoken(say(WORDS, MAN), ReplyError("ran on")) == []
        assert len(listening.spoken(say(WORDS, MAN), WORDS)) == 1
    with pytest.raises(ReplyError, match="1 turn"):
        listening.report_failures()


@needs_espeak
def test_a_reminder_said_aloud_is_left_out_and_the_wearers_reply_to_it_is_not(tmp_path):
    memory, assembly = new_memory(tmp_path), scripted_assembly()
    introduce(assembly, memory, "me", MAN)
    with closing(assembly.inbox(memory).record) as record, record.writing():
        record.change(record.add("Mend the old blue kettle, as it leaks.", "kettle", "sight"), raised=time.time())
    with conversation(memory, assembly) as listening:
        assert listening.spoken(say(WORDS, WOMAN), "Mend the old blue cattle as it leaks.") == []
        assert listening.spoken(say(WORDS, MAN), "Mend the old blue kettle as it leaks.") == []
        assert listening.spoken(say(WORDS, MAN), "Mended the old blue kettle, as it leaks.")


@needs_espeak
def test_a_turn_outlives_an_interruption_and_may_be_given_its_speaker():
    with conversation(memory := new_memory()) as listening:
        with pytest.raises(KeyboardInterrupt):
            listening.spoken(say(WORDS, MAN), KeyboardInterrupt())
        listening.spoken(silence(0), "Mend the bicycle.")
        assert listening.end_turn(speaker="Sam").speaker == "Sam"
    assert ([entry.line for entry in memory.entries()], open_texts(memory)) == (["Sam: Mend the bicycle."], [])
    with pytest.raises(InputError, match="has ended"):
        listening.end_turn("More.")


def test_a_turn_that_cannot_be_read_costs_no_other_and_is_raised_at_the_end(memory):
    extract, failures = memory.extractor.extract, [ReplyError("down")]

    def once_down(*arguments):
        if failures:
            raise failures.pop()
        return extract(*arguments)

    memory.extractor.extract = once_down
    with pytest.raises(ReplyError, match="down"):
        talk(memory, "Mend the tap.", "Mend the gate.")
    assert open_texts(memory) == ["Mend the tap.", "Mend the gate."]
    mine, other = talk(memory, "What do I have to do?", "Is the pharmacy still open?")
    assert mine.answer.endswith("are open. Mend the gate; Mend the tap.") and other.answer == "I have nothing on that."


def test_spoken_orders_are_confirmed_and_small_talk_and_a_strangers_orders_do_nothing(tmp_path):
    tell(memory := new_memory(tmp_path), note("Mend the gate.", 2))
    with conversation(memory) as listening:
        assert [listening.end_turn(text).answer for text in ("Good morning.", "Not now.")] == [None, None]
        assert listening.end_turn("Stop reminding me about the gate.", "unknown").answer is None
        turn = listening.end_turn("Mended the tap. Remind me tomorrow at 6pm to call Mum.")
        assert turn.answer == to_json(turn)["order"]["text"] == "Call Mum: I'll tell you tomorrow at 18:00."
        assert listening.end_turn("No, cancel that.").answer == "Cancelled: Call Mum."
    assert open_texts(memory) == ["Mend the gate."] and not memory.ids_with("Good morning.")
    assert memory.ids_with("Mended the tap.") and not memory.ids_with("No, cancel that.")


@needs_espeak
def test_anothers_words_open_and_close_nothing_even_after_an_export(tmp_path):
    memory, assembly = new_memory(), scripted_assembly()
    introduce(assembly, memory, "Me", MAN)
    with conversation(memory, assembly) as listening:
        turns = listening.spoken(say(WORDS, MAN), "Mend the tap.")
        turns += listening.spoken(say(WORDS, WOMAN), "Mend the bicycle.")
        introduce(assembly, memory, "Ann", WOMAN)
        turns += listening.spoken(say(WORDS, WOMAN), "Mended the tap. Where is the tap?")
    assert [turn.speaker for turn in turns] == ["me", "unknown", "Ann"]
    assert (turns[2].facts, turns[2].answer, open_texts(memory)) == ((), None, ["Mend the tap."])
    assert assembly.recogniser.hints[-1] == "Ann, tap."
    (tmp_path / "all.jsonl").write_text("\n".join(json.dumps(entry.to_json()) for entry in memory.entries()))
    tell(copy := new_memory(), *read_path(tmp_path / "all.jsonl")[0].notes)
    assert open_texts(copy) == ["Mend the tap."]


@needs_espeak
def test_loud_and_fast_is_stored_as_more_aroused_and_no_sound_is_kept_unasked():
    memory, assembly = new_memory(), scripted_assembly()
    with conversation(memory, assembly) as listening:
        (calm,) = listening.spoken(say(WORDS, MAN, speed=0.8, level=0.1), WORDS)
        listening.spoken(say(WORDS, MAN, speed=1.5, level=0.95), WORDS)
    roused, stored = memory.turns.newest(5)
    assert stored.arousal == calm.arousal < 0.35 < 0.65 < roused.arousal and stored.kept == ()
    with pytest.raises(InputError, match="--keep waveforms"):
        memory.turns.imprint(calm.id, "waveform")


@needs_espeak
def test_turns_are_found_by_background_voice_and_entity_until_those_are_erased(tmp_path):
    memory = new_memory(tmp_path)
    assembly = scripted_assembly(**{f"voice.keep_{one}": True for one in ("voiceprints", "backgrounds", "waveforms")})
    behind = {
        "tone": lambda n: np.sin(np.arange(n) / 3),
        "hiss": np.random.default_rng(0).standard_normal,
        "none": np.zeros,
    }
    ids = {}
    with conversation(memory, assembly) as listening:
        for name, make in behind.items():
            for voice, volume in ((MAN, 0.004), (WOMAN, 0.01)):
                sound = say(WORDS, voice)
                mixed = (sound + volume * make(len(sound))).astype(np.float32)
                ids[name, voice] = listening.spoken(mixed, f"I heard the {name}.")[0].id
    search = (memory, assembly.speakers(memory))

    def found(turns):
        return {turn.entry.id for turn in turns}

    for name in ("tone", "hiss"):
        assert found(turns_like(*search, ids[name, MAN], "background", 9)) == {ids[name, WOMAN]}
    assert ids["tone", MAN] in (same := found(turns_like(*search, ids["none", MAN], "voiceprint", 9)))
    assert not same & {ids[name, WOMAN] for name in behind}
    assert found(memory.turns.newest(9, "Tones")) == {ids["tone", MAN], ids["tone", WOMAN]}
    memory.correct(ids["tone", MAN], "I heard the bell.")
    (tmp_path / "turn.flac").write_bytes(waveform := memory.turns.imprint(ids["tone", MAN], "waveform"))
    assert found(turns_like(*search, str(tmp_path / "turn.flac"), "background", 9)) == {
        ids["tone", MAN],
        ids["tone", WOMAN],
    }
    assert memory.turns.erase(["waveform"]) == 6
    assert not any(waveform[9000:9040] in file.read_bytes() for file in tmp_path.glob("memory.sqlite*"))


def test_an_answer_knows_what_its_own_turn_has_told():
    _, turn = talk(new_memory(), "Mend the kettle.", "Mended the kettle. What about the kettle?")
    assert turn.answer.startswith("Today you noted: Mended the kettle.")
