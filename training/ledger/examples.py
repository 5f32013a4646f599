"""Turns stories into labelled examples for each of the reader's heads."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from memopro.bench.synth.routine import narration
from memopro.memory.words import stems
from memopro.models.embedder import Embedder
from memopro.models.line_reader import HEADS
from training.ledger.sentences import Sentences, Story

ANY_MATTER = HEADS["kind"][1:]


@dataclass(frozen=True)
class Example:
    head: str
    input: str | tuple[str, str]
    labels: tuple[str, ...]
    """Any of these is right."""
    cues: tuple[tuple[int, int], ...] | None = None


def examples(sentences: Sentences, embedder: Embedder, rng: random.Random) -> list[Example]:
    """One epoch's examples. The negatives are drawn anew for each."""
    made = [*_kinds(sentences, rng), *_relations(sentences, embedder, rng)]
    made += _concerns(sentences.stories, embedder, rng)
    rng.shuffle(made)  # batching by length keeps this order, and a batch of one label undoes the last
    return made


def _kinds(sentences: Sentences, rng: random.Random) -> Iterator[Example]:
    things = sentences.things
    quiet = [line.text for line in sentences.quiet] + [narration(things, rng) for _ in sentences.stories[::3]]
    for story in sentences.stories:
        yield Example("kind", story.note.text, (story.kind,), story.note.spans)
        yield Example("kind", story.other.text, ANY_MATTER, story.other.spans)
        quiet += [rng.choice(story.settled), *rng.sample([story.aside, story.done], rng.randrange(2))]
    for contrast in sentences.contrasts:
        yield Example("kind", contrast.note.text, (contrast.kind,), contrast.note.spans)
        quiet += contrast.quiet
    yield from (Example("kind", text, ("none",)) for text in quiet)


def _relations(sentences: Sentences, embedder: Embedder, rng: random.Random) -> Iterator[Example]:
    # In use, the later lines that get read are the most similar of a whole year. So are these strangers.
    stories, things = sentences.stories, sentences.things
    strangers = [
        (n, text) for n, story in enumerate(stories) for text in (*story.settled, story.ongoing, story.note.text)
    ]
    strangers += [(-1, line.text) for line in sentences.quiet]
    likeness = embedder.passages([s.note.text for s in stories]) @ embedder.passages([text for _, text in strangers]).T
    for n, story in enumerate(stories):
        # Another story about the same object may well settle this one too.
        cues = {word for cue in story.note.cues for word in stems(cue)}
        near = [strangers[m] for m in np.argsort(-likeness[n])[:30]]
        far = [text for m, text in near if m != n and not cues & set(stems(text))][:15]
        # The chance that each is used in an epoch.
        later = [
            *((1.0, text, "settles") for text in story.settled),
            (1.0, story.ongoing, "continues"),
            (0.03, story.note.text, "continues"),
            (0.6, story.aside, "unrelated"),
            (0.7, story.done, "unrelated"),
            (0.3, story.other.text, "unrelated"),
            (0.3, narration(things, rng, about=rng.choice(story.seen)), "unrelated"),
            *((0.7, text, "unrelated") for text in rng.sample(far, min(2, len(far)))),
        ]
        yield from (
            Example("relation", (story.note.text, text), (label,)) for p, text, label in later if rng.random() < p
        )
        if rng.random() < 0.25:
            # The very line that settles one matter leaves another about the same object open.
            yield Example("relation", (story.other.text, rng.choice(story.settled)), ("unrelated",))


def _concerns(stories: Sequence[Story], embedder: Embedder, rng: random.Random) -> Iterator[Example]:
    names = sorted({name.lower() for story in stories for name in story.seen})
    likeness = embedder.passages([story.note.text for story in stories]) @ embedder.queries(names).T
    for n, story in rng.sample(list(enumerate(stories)), len(stories) * 2 // 3):
        heads = {word for name in story.seen + story.note.cues for word in stems(name)[-1:]}
        near = [names[m] for m in np.argsort(-likeness[n])[:25] if not heads & set(stems(names[m])[-1:])]
        yield Example("concerns", (story.note.text, rng.choice(story.seen).lower()), ("yes",))
        yield Example("concerns", (story.note.text, rng.choice(near or names)), ("no",))
