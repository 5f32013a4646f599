"""Listening over the server, with real voice activity detection and scripted words."""

from contextlib import closing

import numpy as np
import pytest
from fakes import WordEmbedder
from listeners import KeywordNli, ScriptedRecogniser, needs_espeak
from playwright.sync_api import expect

from eval.speech import say
from memopro.voice.feelings import Feelings
from memopro.voice.sound import encoded

pytestmark = needs_espeak

SPEECH = "This is how I usually sound, when I read a few plain sentences aloud."


@pytest.fixture
def recogniser(client, monkeypatch):
    monkeypatch.setattr("memopro.listening.fetch_all", lambda models: None)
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


def test_the_browsers_microphone_is_heard_and_a_feeling_can_be_deleted(browser, client, recogniser, tmp_path):
    (tmp_path / "said.wav").write_bytes(encoded(say("The tap drips.", "en-us", pause_s=2), "pcm_s16le", "wav"))
    expect.set_options(timeout=60_000)
    with closing(browser.with_options(f"--use-file-for-fake-audio-capture={tmp_path / 'said.wav'}")) as own:
        (page := own.new_page(extra_http_headers=client.headers)).goto(f"{client.url}/#listen")
        page.get_by_role("button", name="Use the microphone").click()
        expect(page.locator("#turns")).to_contain_text("opened a loop")
        page.get_by_role("button", name="Stop listening").click()
        expect(page.locator("#hearing")).to_have_text("Not listening.")
        expect(page.locator("#persona")).to_contain_text("anxious about priya")
        page.locator("#persona").get_by_role("button", name="Forget").click()
        expect(page.locator("#persona")).to_have_text("Nothing yet.")
