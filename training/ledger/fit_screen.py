"""Fits the screen for the default embedder: python -m training.ledger.fit_screen."""

import json
import random

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from memopro.bench.synth.routine import narration
from memopro.config import Config
from memopro.memory.screen import WEIGHTS
from memopro.models.embedder import Embedder
from training.ledger.sentences import load

# A matter that the screen drops is missing from the watch list, while a line passed needlessly costs 10 ms.
RECALL = 0.99


def fit() -> None:
    sentences, rng = load(), random.Random(0)
    matters = [marked.text for story in sentences.stories for marked in (story.note, story.other)]
    matters += [contrast.note.text for contrast in sentences.contrasts]
    # The bulk of a history. Subtler negatives are left to the reader: a line cannot part them without losing matters.
    routine = [line.text for line in sentences.quiet if line.why in ("routine", "theirs")]
    things = sentences.things
    routine += [story.aside for story in sentences.stories] + [narration(things, rng) for _ in matters]
    embedder = Embedder(Config.load().memory.embedder)
    vectors, labels = embedder.passages(matters + routine), np.arange(len(matters + routine)) < len(matters)
    model = LogisticRegression(C=10, max_iter=2000)
    scores = cross_val_predict(model, vectors, labels, cv=10, method="predict_proba")[:, 1]
    threshold = float(np.quantile(scores[labels], 1 - RECALL))
    print(f"At {threshold:.3f}, cross-validated, {np.mean(scores[~labels] >= threshold):.0%} of the other lines pass.")
    model.fit(vectors, labels)
    screen = {"embedder": embedder.settings.name, "threshold": threshold, "bias": float(model.intercept_[0])}
    WEIGHTS.write_text(json.dumps(screen | {"weights": model.coef_[0].round(4).tolist()}) + "\n", "utf-8")


if __name__ == "__main__":
    fit()
