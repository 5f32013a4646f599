"""Sends a real request to each model that a config uses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from memopro.agent import grammar
from memopro.assembly import Assembly
from memopro.config.models import ModelSettings
from memopro.errors import MemoproError, ReplyError
from memopro.models.bundled import has_voice_extra
from memopro.models.chat import Message
from memopro.models.meter import metered
from memopro.models.pair_reader import PairReader
from memopro.models.recogniser import RATE
from memopro.models.regions import WHOLE
from memopro.models.reranker import Reranker
from memopro.video.samplers import CHUNK_TURNS, STREAMING_SIZE, WINDOW_FRAMES


@dataclass(frozen=True)
class Finding:
    model: str
    roles: list[str]
    where: str
    ok: bool
    ms: float
    """Loading included."""
    detail: str


def examine(assembly: Assembly, everything: bool = False) -> Iterator[Finding]:
    """`everything` adds the models that only a search, a dream or listening would use."""
    roles_of: dict[ModelSettings, list[str]] = {}
    for role, settings in assembly.roles().items():
        roles_of.setdefault(settings, []).append(role)
    config = assembly.config
    for role in ("assistant", "diary", *["judge"] * (config.judge.kind == "llm")):
        roles_of.setdefault(config.models[getattr(config, role).model or config.judge.chat], [role])
    others = [(config.nli, ["nli"]), (config.pair_reader, ["pair reader"]), (config.search.reranker, ["reranker"])]
    others += [(config.voice.recogniser, ["recogniser"])] * has_voice_extra()
    for settings, roles in [*roles_of.items(), *others * everything]:
        with metered() as cost:
            try:
                ok, detail = True, _probe(assembly, settings, roles)
            except MemoproError as error:
                ok, detail = False, str(error)
        yield Finding(settings.name, roles, settings.url or "in process", ok, cost.ms, detail)


def _probe(assembly: Assembly, settings: ModelSettings, roles: list[str]) -> str:
    config = assembly.config
    if roles == ["nli"]:
        odds = assembly.nli.odds([("The door is open.", f"The door is {state}.") for state in ("not shut", "shut")])
        return _compare(np.ones(1), np.array([[one["entailment"]] for one in odds]), "open from shut")
    if roles in (["reranker"], ["pair reader"]):
        question, notes = "Did I pay the rent?", ["Paid the rent.", "Walked the dog."]
        if roles == ["reranker"]:
            scores = assembly.shared(Reranker, settings).scores(question, notes)
        else:
            reader = assembly.shared(PairReader, settings, "questions")
            scores = [odds["yes"] for odds in reader.read([(question, note) for note in notes])]
        return _compare(np.ones(1), np.array(scores)[:, None], "an answer from another note")
    if roles == ["recogniser"]:
        assembly.recogniser.transcribe(np.zeros(RATE, np.float32))
        return "It transcribed a second of silence. `memopro listen` tries it on speech."
    if settings is config.memory.embedder:
        return _compare(
            assembly.embedder.queries(["sofa"])[0],
            assembly.embedder.queries(["couch", "volcano"]),
            "a sofa from a volcano",
        )
    if settings is config.perceiver.spotter:
        colours = assembly.image_text.texts(["a plain red picture", "a plain green picture"])
        return _compare(
            assembly.image_text.regions(Image.new("RGB", STREAMING_SIZE, "red"), (WHOLE,))[0], colours, "red from green"
        )
    if settings is config.memory.reader:
        readings = assembly.reader.read(["I have to mend the fence.", "I walked past the fence."])
        return _compare(
            np.ones(1), np.array([[-reading.kinds["none"]] for reading in readings]), "a task from a remark"
        )
    chat = assembly.chat(settings)
    pictures = tuple(map(_cat, range(_pictures_needed(assembly, settings, roles))))
    question = "Is there a cat in this image?" if pictures else "Is a ripe tomato red?"
    reply = chat.reply([Message("user", f"{question} Answer yes or no.", pictures)], grammar.YES_OR_NO)
    if reply.text != "Yes":
        raise ReplyError(f'It answers, but said "No" to "{question}". Check that it is the right model, and can see.')
    return f'Asked "{question}" with {len(pictures)} image(s), it said "{reply.text}".'


def _pictures_needed(assembly: Assembly, settings: ModelSettings, roles: list[str]) -> int:
    """A server may limit the images in a request, so it gets as many as a run will ever send."""
    config = assembly.config
    if not {"perceiver", "generator", "diary", "judge"} & set(roles):
        return 0
    if settings.url and ("perceiver" in roles or config.generator.kind == "vlm"):
        return CHUNK_TURNS if config.video.mode == "streaming" else WINDOW_FRAMES
    return 1


def _compare(probe: np.ndarray, right_and_wrong: np.ndarray, what: str) -> str:
    right, wrong = right_and_wrong @ probe
    if not right > wrong:
        raise ReplyError(f"It cannot tell {what}. Check its name and dtype.")
    return f"It tells {what}."


def _cat(shift: int) -> Image.Image:
    """A photograph, since a small model is unsure even of the colour of a blank picture. No two are the same."""
    from skimage import data

    return Image.fromarray(data.chelsea()[:, shift:]).resize(STREAMING_SIZE)
