"""Scores entries for a query, by meaning, words, the graph, its neighbours in time, its speaker and its date."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from memopro.memory.index import Part, Scores
from memopro.memory.periods import named_period
from memopro.memory.phrases import names_in
from memopro.memory.words import FUNCTION_WORDS, stems, words
from memopro.models.embedder import Vectors


@dataclass(frozen=True)
class Weights:
    """Each signal runs from 0 to 1. These were chosen by evidence recall on five LoCoMo conversations."""

    meaning: float = 1.0
    words: float = 1.5
    graph: float = 0.3
    previous: float = 0.4
    """An answer often shares no word with the query, while the question before it does."""
    following: float = 0.2
    episode: float = 0.5
    speaker: float = 0.6
    period: float = 1.2
    recency: float = 0.03
    salience: float = 0.0


QUESTIONS = Weights()
# For an object in view, what counts is that the entry is about it, and sounds unfinished.
OBJECTS = Weights(graph=0.6, previous=0, following=0, episode=0, speaker=0, period=0, recency=0.35, salience=1.2)

_NEAREST = 300
# Things are often written down a few days after they happen.
_REPORTED_WITHIN = np.timedelta64(4, "D")


def score(part: Part, query: str, vector: Vectors, weights: Weights, related: float, today: date) -> Scores:
    """`related` is the cosine from which an entity bears on the query. An entry that nothing points to scores 0."""
    speakers, topic = topic_of(part.speaker_names, query)
    own = (
        weights.meaning * _meaning(part, vector)
        + weights.words * _scaled(part.bm25(stems(topic)))
        + weights.graph * _scaled(part.spread(names_in(topic), vector, related))
    )
    total = own + _context(part, own, weights)
    boost = 1 + weights.recency * part.recency + weights.salience * part.salience
    if speakers:
        boost += weights.speaker * np.isin(part.speakers, speakers)
    if weights.period:
        total[within_period(part.times, query, today)] += weights.period
    return total * boost


def topic_of(speaker_names: Iterable[str], query: str) -> tuple[list[int], str]:
    """The speakers that a query names, and its other words. As a word, a name finds only those who address them."""
    asked = words(query)
    speakers = {n: own for n, name in enumerate(speaker_names) if (own := set(words(name))) and own <= set(asked)}
    unwanted = FUNCTION_WORDS.union(*speakers.values())
    return list(speakers), " ".join([word for word in asked if word not in unwanted] or asked)


def within_period(times: NDArray[np.datetime64], query: str, today: date) -> slice:
    """The rows of the period that a query names, if it names one."""
    if not (period := named_period(query, today)):
        return slice(0)
    first, last = map(np.datetime64, period)
    return slice(*np.searchsorted(times, np.array([first, last + _REPORTED_WITHIN], "datetime64[s]")))


def best(scores: Scores, k: int) -> NDArray[np.int64]:
    """The rows of the k highest scores above 0. Of equals, the newer comes first."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > k:
        rows = rows[scores[rows] >= np.partition(scores[rows], -k)[-k]]
    return rows[np.lexsort((-rows, -scores[rows]))][:k]


def _meaning(part: Part, vector: Vectors) -> Scores:
    """Cosines, stretched over the nearest entries, since each embedder has a range of its own."""
    rows, cosines = part.nearest(vector, _NEAREST)
    scores = np.zeros(len(part), np.float32)
    scores[rows] = _scaled(cosines - cosines[-1] + np.float32(1e-3))
    return scores


def _context(part: Part, own: Scores, weights: Weights) -> Scores:
    context = np.zeros_like(own)
    if weights.episode:
        context[1:] += weights.previous * own[:-1] * part.adjacent
        context[:-1] += weights.following * own[1:] * part.adjacent
        opens = np.append(True, part.episodes[1:] != part.episodes[:-1])
        context += weights.episode * np.maximum.reduceat(own, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return context


def _scaled(scores: Scores) -> Scores:
    return scores / max(scores.max(), np.float32(1e-9))
