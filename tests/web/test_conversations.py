"""Listening over the server, with real voice activity detection and scripted words."""

from contextlib import closing

import numpy as np
import pytest
from browsing import with_voices
from fakes import WordEmbedder
from listeners import KeywordNli, ScriptedRecogniser, needs_espeak
from playwright.sync_api import expect

from eval.speech import say
from memopro.errors import ReplyError
from memopro.voice.audio.sound import encoded
from memopro.voice.feelings import Feelings

pytestmark = needs_espeak

SPEECH = "This is how I usually sound, when I read a few plain sentences aloud."


@pytest.fixture
def recogniser(client, monkeypatch):
    monkeypatch.setattr("memopro.sessions.listen.fetch_all", lambda models: None)
    client.home.assembly.feelings = lambda: Feelings(WordEmbedder(), KeywordNli())
    client.home.assembly.recogniser = ScriptedRecogniser("The tap drips, and I'm worried about Priya.")
    return client.home.assembly.recogniser


def samples(sound):
    return (sound * 32767).astype(np.int16).tobytes()


def test_a_conversation_over_the_api(client, recogniser, monkeypatch):
    assert client.ok("POST", "voices/me/sound", samples(say(SPEECH, "en-us")))["voices"][0]["name"] == "me"
    path, sound = f"conversations/{client.ok('POST', 'conversations')['id']}", say(SPEECH, "en-us")
    midway = client.ok("POST", f"{path}/sound", samples(sound[:40_000]))
    assert (midway["turns"], midway["partial"]) == ([], recogniser.words)
    (turn,) = client.ok("POST", f"{path}/sound", samples(sound[40_000:]))["turns"]
    assert (turn["speaker"], turn["opened"][0]["cues"], turn["feeling"]["about"]) == ("me", ["tap"], "priya")
    assert [
        client.ask("POST", f"{path}/sound{query}", body)[0] for query, body in (("", b"odd"), ("?rate=1", b"ab"))
    ] == [400] * 2
    monkeypatch.setattr("memopro.web.limits.SOUND_PATIENCE_S", 0)
    client.home.conversations.end_abandoned()
    assert client.ask("DELETE", path)[0] == 404
    assert client.ok("DELETE", "voices/ME") == {"voices": []}


def test_a_voice_is_a_strangers_until_it_reads_the_sentence_and_a_last_turn_that_fails_is_reported(client, recogniser):
    started, sound = client.ok("POST", "conversations"), samples(say(SPEECH, "en-us"))

    def hear(words, sound=sound):
        recogniser.words = words
        return client.ok("POST", f"conversations/{started['id']}/sound", sound)

    (turn,) = (heard := hear("The tap drips. What do I have to do?"))["turns"]
    assert (turn["speaker"], turn["opened"], turn["answer"], turn["facts"]) == ("unknown", [], None, [])
    assert heard["read_aloud"] == started["read_aloud"] and hear(started["read_aloud"])["read_aloud"] is None
    assert hear("The gutter drips.")["turns"][0]["opened"]
    hear(ReplyError("ran on"), sound[:80_000])
    assert client.ok("DELETE", f"conversations/{started['id']}") == {"turns": [], "failures": ["ran on"]}


def listen_to_one_answer(page, client, voices):
    """The page gets one turn with an answer. What it would say aloud, and in which voice, is put in `said`."""
    turn = {"text": "Where is it?", "answer": "In the zorbix.", "speaker": "me", "opened": [], "closed": []}
    turns = [[turn]]
    page.route("**/sound?*", lambda route: route.fulfill(json={"turns": turns.pop() if turns else []}))
    with_voices(page, voices)
    page.goto(f"{client.url}/#listen")
    page.get_by_label("Say answers aloud").check()
    page.get_by_role("button", name="Use the microphone").click()
    expect(page.locator("#turns")).to_contain_text("zorbix")


@pytest.mark.parametrize("local", [[], ["offline"]])
def test_an_answer_is_never_given_to_a_voice_on_the_network(page, client, recogniser, local):
    voices = [{"name": name, "lang": "en-US", "localService": name in local} for name in ("vendor", *local)]
    listen_to_one_answer(page, client, voices)
    assert [voice for voice, _ in page.evaluate("said")] == local


def test_the_turns_go_when_anything_is_forgotten(page, client, recogniser):
    listen_to_one_answer(page, client, [])
    page.evaluate("dispatchEvent(new CustomEvent('forgot'))")
    assert "zorbix" not in page.content()


def test_the_browsers_microphone_learns_the_wearer_and_a_feeling_can_be_deleted(browser, client, recogniser, tmp_path):
    (tmp_path / "said.wav").write_bytes(encoded(say(SPEECH, "en-us", pause_s=1), "pcm_s16le", "wav"))
    expect.set_options(timeout=60_000)
    words, recogniser.words = recogniser.words, ""
    with closing(browser.with_options(f"--use-file-for-fake-audio-capture={tmp_path / 'said.wav'}")) as own:
        (page := own.new_page(extra_http_headers=client.headers)).goto(f"{client.url}/#listen")
        page.get_by_role("button", name="Use the microphone").click()
        expect(page.locator("#read-aloud")).to_be_visible()
        recogniser.words = page.locator("#read-aloud").inner_text()
        expect(page.locator("#voices").get_by_role("button", name="Forget")).to_be_visible()
        recogniser.words = words
        expect(page.locator("#read-aloud")).to_be_hidden()
        expect(page.locator("#turns")).to_contain_text("opened a matter")
        page.get_by_role("button", name="Stop listening").click()
        expect(page.locator("#hearing")).to_have_text("Not listening.")
        expect(page.locator("#persona")).to_contain_text("anxious about priya")
        page.locator("#persona").get_by_role("button", name="Forget").click()
        expect(page.locator("#persona")).to_have_text("Nothing yet.")
