"""Turns stories into labelled examples for each of the reader's heads."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from memopro.memory.words import stems
from memopro.models.embedder import Embedder
from memopro.models.line_reader import HEADS
from training.ledger.sentences import Quiet, Story

ANY_MATTER = HEADS["kind"][1:]


@dataclass(frozen=True)
class Example:
    head: str
    input: str | tuple[str, str]
    labels: tuple[str, ...]
    """Any of these is right."""
    cues: tuple[tuple[int, int], ...] | None = None


def examples(stories: Sequence[Story], quiet: Sequence[Quiet], embedder: Embedder, rng: random.Random) -> list[Example]:
    """One epoch's examples. The negatives are drawn anew for each."""
    return [
        *_kinds(stories, quiet, rng),
        *_relations(stories, quiet, embedder, rng),
        *_concerns(stories, embedder, rng),
    ]


def _kinds(stories: Sequence[Story], quiet: Sequence[Quiet], rng: random.Random) -> Iterator[Example]:
    for story in stories:
        yield Example("kind", story.note.text, (story.kind,), story.note.spans)
        yield Example("kind", story.other.text, ANY_MATTER, story.other.spans)
        for text in rng.sample([*story.settled, story.aside, story.done], 2):
            yield Example("kind", text, ("none",))
    for line in quiet:
        yield Example("kind", line.text, ("none",))


def _relations(
    stories: Sequence[Story], quiet: Sequence[Quiet], embedder: Embedder, rng: random.Random
) -> Iterator[Example]:
    # In use, the later lines that get read are the most similar of a whole year. So are these strangers.
    strangers = [(n, text) for n, story in enumerate(stories) for text in story.settled]
    strangers += [(-1, line.text) for line in quiet if line.why in ("routine", "finished", "dropped")]
    likeness = embedder.passages([s.note.text for s in stories]) @ embedder.passages([text for _, text in strangers]).T
    for n, story in enumerate(stories):
        # Another story about the same object may well settle this one too.
        cues = {word for cue in story.note.cues for word in stems(cue)}
        near = [strangers[m] for m in np.argsort(-likeness[n])[:20]]
        far = [text for m, text in near if m != n and not cues & set(stems(text))][:10]
        unrelated = [story.aside, story.done, *rng.sample(far, min(1, len(far)))]
        unrelated += [story.other.text] * (rng.random() < 0.5)
        yield from (Example("relation", (story.note.text, text), ("settles",)) for text in story.settled)
        yield Example("relation", (story.note.text, story.ongoing), ("continues",))
        yield from (Example("relation", (story.note.text, text), ("unrelated",)) for text in unrelated)
        if rng.random() < 0.3:
            # The very line that settles one matter leaves another about the same object open.
            yield Example("relation", (story.other.text, story.settled[0]), ("unrelated",))


def _concerns(stories: Sequence[Story], embedder: Embedder, rng: random.Random) -> Iterator[Example]:
    names = sorted({name.lower() for story in stories for name in story.seen})
    likeness = embedder.passages([story.note.text for story in stories]) @ embedder.queries(names).T
    for n, story in enumerate(stories):
        heads = {word for name in story.seen + story.note.cues for word in stems(name)[-1:]}
        near = [names[m] for m in np.argsort(-likeness[n])[:25] if not heads & set(stems(names[m])[-1:])]
        yield Example("concerns", (story.note.text, rng.choice(story.seen).lower()), ("yes",))
        yield Example("concerns", (story.note.text, rng.choice(near or names)), ("no",))
