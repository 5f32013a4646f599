"""A table's definition, and the runs that it stands for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from pydantic import Field, field_validator

from memopro.bench.json_files import shaped
from memopro.config import Config
from memopro.config.models import Section
from memopro.config.profiles import named_file, read_yaml
from memopro.config.sections import Mode
from memopro.files import shipped

# The figures that a table can show, by their keys in a score.
HEADINGS = {
    "perfect": "Perfect",
    "hit": "Hit",
    "over_trigger": "Over-trigger",
    "early": "Early",
    "late": "Late",
    "false_trigger": "False triggers",
    "fires_per_clip": "Fires per clip",
    "precision": "Precision",
    "recall": "Recall",
    "median_delay_s": "Delay, s",
    "calls_per_decision": "Calls per decision",
    "tokens_per_decision": "Tokens per decision",
}


class Row(Section):
    label: str = Field(min_length=1)
    conditions: tuple[str, ...] = ()
    settings: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it
    ks: tuple[int, ...] = ()
    """A run for each of these values of retriever.k, and a row for the best."""
    adapter: bool = False
    """The generator takes the adapter that the user names."""
    published: dict[Mode, dict[str, float]] = {}  # noqa: RUF012
    """The headline figure in the paper, by mode and model."""


class Table(Section):
    title: str
    note: str = ""
    config: str = "paper"
    samples: Literal["positives", "negatives", "all"] = "positives"
    limit: int | None = Field(default=None, ge=1)
    headline: Literal["perfect", "false_trigger"] = "perfect"
    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = Field(min_length=1)

    @field_validator("columns")
    @classmethod
    def _known(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [column for column in columns if column not in HEADINGS]:
            raise ValueError(f'there is no figure "{unknown[0]}"; choose from {", ".join(HEADINGS)}')
        return columns

    @field_validator("rows")
    @classmethod
    def _distinct(cls, rows: tuple[Row, ...]) -> tuple[Row, ...]:
        if len({_slug(row.label) for row in rows}) < len(rows):
            raise ValueError("two rows have the same label")
        return rows


@dataclass(frozen=True)
class Cell:
    """One run of a table. It has no config if it needs an adapter and none was given."""

    row: Row
    mode: Mode
    k: int | None
    config: Config | None

    @property
    def label(self) -> str:
        return self.row.label if self.k is None else f"{self.row.label}, k={self.k}"

    @property
    def name(self) -> str:
        return _slug(f"{self.label} {self.mode}")


def load_table(name: str) -> tuple[str, Table]:
    """The table and its short name, by that name or from a file."""
    path = named_file(name, shipped("eval") / "tables", "table")
    return path.stem, shaped(read_yaml(path), Table, str(path))


def cells(
    table: Table, profile: str, overrides: Mapping[str, Any], modes: Sequence[Mode], adapter: str | None
) -> Iterator[Cell]:
    """A row's own settings outrank the user's, or its label would not be true."""
    for mode, row in product(modes, table.rows):
        for k in row.ks or [None]:
            own = row.settings | {"video.mode": mode} | ({"retriever.k": k} if k else {})
            own |= {"generator.adapter": adapter} if row.adapter else {}
            runnable = adapter or not row.adapter
            yield Cell(row, mode, k, Config.load(profile, {**overrides, **own}, row.conditions) if runnable else None)


def _slug(label: str) -> str:
    return "-".join(re.findall(r"\w+", label.lower()))
