from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from memopro.config.models import ModelSettings
from memopro.memory.entry import Entry
from memopro.memory.extraction import Matter
from memopro.memory.local_extractor import LocalExtractor


def entry(text):
    return Entry(1, "id", text, datetime(2025, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    ("later", "settles", "relation"),
    [
        ("Oiled the gate.", 0.6, "settles"),
        ("Oiled it.", 0.6, "unrelated"),
        ("Oiled it.", 0.8, "settles"),
        ("Oiled the gate, but no luck.", 0.8, "unrelated"),
        ("Oiled the gate. It didn\N{RIGHT SINGLE QUOTATION MARK}t help.", 0.8, "unrelated"),
        ("Oil did nothing, so I hung a new gate.", 0.99, "settles"),
    ],
)
def test_settling_takes_more_certainty_if_the_object_is_unnamed_or_the_attempt_failed(later, settles, relation):
    odds = {"settles": settles, "continues": 0, "unrelated": 1 - settles}
    reader = SimpleNamespace(settings=ModelSettings(name="reader"), relate=lambda pairs: [odds])
    matter = Matter(entry("The gate squeaks."), "fault", ("gate",))
    assert LocalExtractor(None, reader).relate([(matter, entry(later))]) == [relation]
