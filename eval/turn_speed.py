"""How long memory keeps a speaker waiting: python -m eval.turn_speed MEMORY. It works on a copy, in real time."""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eval.memory_speed import questions, seconds
from eval.speakers import INTRODUCTION
from eval.speech import say
from memopro.assembly import Assembly
from memopro.config import Config
from memopro.memory.entry import Note
from memopro.models.downloads.hub import fetch
from memopro.models.speech.recogniser import RATE
from memopro.sessions.listen import Listening
from memopro.voice.audio.sound import encoded
from memopro.voice.audio.sources import SoundFile
from memopro.voice.audio.speakers import WEARER_VOICE
from memopro.voice.audio.turn_detector import ENDING_SILENCE_S
from memopro.voice.recall import Recalling

WORD_S = 0.15  # a fast talker
SPOKEN_TURNS = 40


def summary(times: Sequence[float]) -> dict[str, float]:
    return {name: round(1000 * float(np.quantile(times, share)), 1) for name, share in (("median", 0.5), ("p95", 0.95))}


def dictated_wait(listening: Listening, question: str, lag_s: float) -> float:
    """A recogniser gives each word `lag_s` after it is said. The turn ends half a second after the last is said."""
    said = question.split()
    for count in range(1, len(said) + 1):
        time.sleep(WORD_S)
        listening.hear_words(" ".join(said[:count]))
    time.sleep(ENDING_SILENCE_S - lag_s)
    return seconds(partial(listening.end_turn, question))


def spoken_delays(listening: Listening, asked: Sequence[str], folder: Path) -> dict[str, Any]:
    """With our own recogniser. Its delay runs from the end of the speech to its last words."""
    sounds, waits, words_at = [say(question, pause_s=2.5) for question in asked], list[float](), list[float]()
    (folder / "talk.flac").write_bytes(encoded(np.concatenate(sounds)))
    ends = np.cumsum([len(sound) for sound in sounds]) / RATE
    speech_ends = [
        end - (len(one) - np.flatnonzero(np.abs(one) > 0.02)[-1]) / RATE for end, one in zip(ends, sounds, strict=True)
    ]
    stages, delays = listening.turn_detector.stages, []
    _watch(stages, "finish", lambda took: waits.append(took))
    _watch(stages, "words", lambda _: words_at.append(time.monotonic()))
    began = time.monotonic()
    for samples in SoundFile(folder / "talk.flac", is_live=True).chunks():
        for turn in listening.hear(samples):
            delays.append(words_at[-1] - began - speech_ends[np.searchsorted(ends, turn.t)])
    return {"turns": len(waits), "wait_ms": summary(waits), "recogniser_ms": summary(delays)}


def _watch(owner: object, method: str, note: Callable[[float], None]) -> None:
    original = getattr(owner, method)

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        try:
            return original(*arguments)
        finally:
            note(time.perf_counter() - start)

    setattr(owner, method, timed)


def measure(folder: Path, scratch: Path) -> dict[str, Any]:
    from tokenizers import Tokenizer

    # The questions are nonsense, and must not be taken for feelings.
    assembly = Assembly(Config.load(overrides={"persona.learn": False}))
    memory = assembly.memory(shutil.copytree(folder, scratch / "memory"))
    asked, finder = (
        questions([Note(entry.text) for entry in memory.entries()], random.Random(0)),
        assembly.finder(memory),
    )
    few, many = (Recalling(memory, finder, assembly.persona(memory), k) for k in (5, 100))
    found = list(map(few.at_once, asked))
    times = np.array([[seconds(partial(one.at_once, question)) for one in (few, many)] for question in asked])
    tokenizer = Tokenizer.from_file(str(fetch(assembly.config.models["writer"].name) / "tokenizer.json"))
    tokens = [len(tokenizer.encode(one.context)) for one in found]
    figures = {
        "entries": len(memory.index()),
        "pool": round(float(np.mean([len(one.pool.part) for one in found if one.pool]))),
        "after_the_turn_k5_ms": summary(times[:, 0].tolist()),
        "after_the_turn_k100_ms": summary(times[:, 1].tolist()),
        "tokens_k5": {"mean": round(float(np.mean(tokens))), "most": max(tokens)},
    }
    with closing(Listening(assembly, memory)) as listening:
        listening.get_ready()
        if assembly.speakers(memory).knows_wearer():
            memory.voices.forget(WEARER_VOICE)
        listening.learn_voice(WEARER_VOICE, say(INTRODUCTION))
        for name, lag_s, own in (("timely", 0, asked[:50]), ("200_ms_late", 0.2, asked[50:])):
            figures[f"words_{name}_wait_ms"] = summary([dictated_wait(listening, question, lag_s) for question in own])
        return figures | {"whisper": spoken_delays(listening, asked[:SPOKEN_TURNS], scratch)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", type=Path, help="a memory's folder")
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(parser.parse_args().memory, Path(scratch))))
