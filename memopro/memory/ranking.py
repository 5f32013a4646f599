"""Scores every entry for a query, by meaning, words, the graph, its neighbours in time, its speaker and its date."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from memopro.memory.index import Index, Scores
from memopro.memory.periods import named_period
from memopro.memory.phrases import entity_name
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


def score(index: Index, query: str, vector: Vectors, weights: Weights, related: float, today: date) -> Scores:
    """`related` is the cosine from which an entity bears on the query. An entry that nothing points to scores 0."""
    speakers = [n for n, name in enumerate(index.speaker_names) if name and set(words(name)) <= set(words(query))]
    # The speaker is a signal of its own. As a word, the name finds only those who address them.
    names = {word for n in speakers for word in words(index.speaker_names[n])}
    topic = [word for word in words(query) if word not in names and word not in FUNCTION_WORDS] or words(query)
    own = (
        weights.meaning * _meaning(index, vector)
        + weights.words * _scaled(index.bm25(stems(" ".join(topic))))
        + weights.graph * _scaled(index.graph.spread(index.graph.seeds(_phrases(topic), vector, related)))
    )
    total = own + _context(index, own, weights)
    boost = 1 + weights.recency * index.recency + weights.salience * index.salience
    if speakers:
        boost += weights.speaker * np.isin(index.speakers, speakers)
    if weights.period and (period := named_period(query, today)):
        first, last = map(np.datetime64, period)
        total[slice(*np.searchsorted(index.times, np.array([first, last + _REPORTED_WITHIN], "datetime64[s]")))] += (
            weights.period
        )
    return total * boost


def best(scores: Scores, k: int) -> NDArray[np.int64]:
    """The rows of the k highest scores above 0. Of equals, the newer comes first."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > k:
        rows = rows[scores[rows] >= np.partition(scores[rows], -k)[-k]]
    return rows[np.lexsort((-rows, -scores[rows]))][:k]


def _meaning(index: Index, vector: Vectors) -> Scores:
    """Cosines, stretched over the nearest entries, since each embedder has a range of its own."""
    rows, cosines = index.nearest(vector, _NEAREST)
    scores = np.zeros(len(index), np.float32)
    scores[rows] = _scaled(cosines - cosines[-1] + np.float32(1e-3))
    return scores


def _context(index: Index, own: Scores, weights: Weights) -> Scores:
    context = np.zeros_like(own)
    if weights.episode:
        adjacent = index.episodes[1:] == index.episodes[:-1]
        context[1:] += weights.previous * own[:-1] * adjacent
        context[:-1] += weights.following * own[1:] * adjacent
        starts = np.flatnonzero(np.append(True, ~adjacent))
        context += weights.episode * np.maximum.reduceat(own, starts)[index.episodes]
    return context


def _phrases(topic: list[str]) -> list[str]:
    return [entity_name(" ".join(topic[at : at + size])) for size in (1, 2, 3) for at in range(len(topic) - size + 1)]


def _scaled(scores: Scores) -> Scores:
    return scores / max(scores.max(), np.float32(1e-9))
