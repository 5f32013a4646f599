"""The keys of a config."""

import os
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, ValidationError, field_validator, model_validator

from memopro.config.models import EmbedderSettings, ModelSettings, Section
from memopro.config.profiles import anchored, explain, merge, nested, read_condition, read_profile

Mode = Literal["window", "streaming"]
Permission = Literal["allow", "ask", "deny"]
OnFailure = Literal["silence", "retry", "stop"]
PromptName = Literal["look", "gate", "decide", "confirm", "remind", "extract", "relate", "judge"]
AGENT_PARTS = ("perceiver", "retriever", "gate", "generator")
_CHAT_ROLES = ("memory", "perceiver", "gate", "generator", "diary", "judge", "assistant")
# How far each threshold moves between the least and the most sensitive.
_SPOTTING_RANGE, _SPEAKING_RANGE = 2.4, 0.4


class Replaceable(Section):
    """A part that the user's own code can stand in for."""

    part: str | None = None
    options: dict[str, JsonValue] = {}  # noqa: RUF012 - pydantic copies it

    @field_validator("part")
    @classmethod
    def _check_part(cls, part: str | None) -> str | None:
        if part is not None and not re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", part):
            raise ValueError("write it as my_parts.py:Name, or as package.module:Name")
        return part


class PromptSettings(Section):
    file: str | None = None
    max_tokens: int | None = Field(default=None, ge=1, le=100_000)


class VideoSettings(Section):
    mode: Mode
    stride_s: int | None = Field(default=None, ge=1, le=60)
    frames: int | None = Field(default=None, ge=1, le=64)
    reader: Literal["pyav", "decord"]
    reconnect_s: float = Field(ge=0)
    certificate: str | None


class MemorySettings(Section):
    embedder: EmbedderSettings
    reader: ModelSettings
    extractor: Literal["local", "llm"]
    model: str
    concurrency: int = Field(ge=1, le=256)
    ledger: bool


class PerceiverSettings(Replaceable):
    kind: Literal["spotter", "vlm"]
    model: str
    spotter: ModelSettings
    threshold: float
    reuse: bool


class RetrieverSettings(Replaceable):
    kind: Literal["graph", "rag", "none"]
    k: int = Field(ge=1, le=200)


class PoolSettings(Section):
    size: int = Field(ge=0)
    words: bool
    schemas: bool
    emergence: bool


class SearchSettings(Section):
    reranker: ModelSettings
    reranked: int = Field(ge=0, le=200)


class GateSettings(Replaceable):
    kind: Literal["ledger", "llm", "none"]
    model: str
    reuse: bool


class GeneratorSettings(Replaceable):
    kind: Literal["two-part", "vlm"]
    model: str
    writer: str
    threshold: float = Field(ge=0, le=1)
    needs_evidence: bool
    wait_s: float | None = Field(default=None, gt=0)
    sees_said: bool
    adapter: str | None

    @property
    def prompt(self) -> Literal["brief", "full"]:
        """What a model that both decides and words is asked. An adapter makes the two-part generator such a one."""
        return "brief" if self.kind == "two-part" else "full"

    @property
    def only_decides(self) -> bool:
        """Its model drafts no words."""
        return self.kind == "two-part" and not self.adapter


class ProposalSettings(Section):
    checks: bool
    cooldown_hours: float = Field(gt=0)
    gap_s: float = Field(ge=0)
    daily_cap: int = Field(ge=0)
    quiet_hours: str | None

    @field_validator("quiet_hours")
    @classmethod
    def _check_hours(cls, hours: str | None) -> str | None:
        clock = r"\s*([01]?\d|2[0-3])(:[0-5]\d)?\s*"
        if hours and not re.fullmatch(f"{clock}-{clock}", hours):
            raise ValueError("write it as 22:00-07:00")
        return hours


class NotebookSettings(Section):
    overview_lines: int = Field(ge=1)
    archive_days: float = Field(gt=0)
    dream_idle_minutes: float | None = Field(gt=0)
    look_s: float = Field(ge=0)
    idle_look_s: float = Field(ge=0)


class ToolServer(Section):
    command: tuple[str, ...] = ()
    url: str | None = Field(default=None, pattern=r"^https?://[^@?]+$")
    variables: tuple[str, ...] = ()
    """The names of the environment variables that its command is given."""

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command, as a list of words, or a url")
        return self


class AssistantSettings(Section):
    model: str
    tools: bool
    max_tokens: int = Field(ge=16)
    max_calls: int = Field(ge=1, le=200)
    tool_timeout_s: float = Field(gt=0)
    servers: dict[str, ToolServer]
    permissions: dict[str, Permission]
    run_permissions: dict[str, Permission]


class DiarySettings(Section):
    model: str
    pictures_mb: float = Field(ge=0, le=100_000)


class VoiceSettings(Section):
    recogniser: ModelSettings
    language: str
    same_voice: float = Field(gt=0, lt=1)
    k: int = Field(ge=1, le=200)
    answers: Literal["quote", "model"]
    keep_voiceprints: bool
    keep_backgrounds: bool
    keep_waveforms: bool


class PersonaSettings(Section):
    learn: bool
    use: bool


class OracleSettings(Section):
    evidence: bool
    window: bool


class BenchSettings(Section):
    on_failure: OnFailure


class RewardSettings(Replaceable):
    silent: float
    good: float
    poor: float
    missed: float
    untimely: float
    malformed: float


class JudgeSettings(Replaceable):
    kind: Literal["nli", "llm"]
    model: str | None

    @property
    def chat(self) -> str:
        """Its name in `models`."""
        return self.model or "main"


class Config(Section):
    """Make one with `Config.load`. A role's `model` is one of the names in `models`."""

    sensitivity: float = Field(ge=0, le=1)
    models: dict[str, ModelSettings]
    nli: ModelSettings
    pair_reader: ModelSettings
    video: VideoSettings
    memory: MemorySettings
    perceiver: PerceiverSettings
    retriever: RetrieverSettings
    pool: PoolSettings
    search: SearchSettings
    gate: GateSettings
    generator: GeneratorSettings
    proposals: ProposalSettings
    notebook: NotebookSettings
    assistant: AssistantSettings
    diary: DiarySettings
    voice: VoiceSettings
    persona: PersonaSettings
    oracle: OracleSettings
    judge: JudgeSettings
    bench: BenchSettings
    reward: RewardSettings
    prompts: dict[PromptName, PromptSettings]

    @property
    def has_own_parts(self) -> bool:
        return any(getattr(self, role).part for role in AGENT_PARTS)

    @property
    def only_quotes(self) -> bool:
        """Whether the spotter, the ledger and the checks leave the generator's model nothing to decide."""
        is_settled = (self.perceiver.kind, self.gate.kind) == ("spotter", "ledger") and self.proposals.checks
        return is_settled and self.generator.only_decides and not self.has_own_parts

    @property
    def spotting_threshold(self) -> float:
        return self.perceiver.threshold - _SPOTTING_RANGE * (self.sensitivity - 0.5)

    def sensitivity_for(self, margin: float) -> float:
        """The one at which a sighting with this margin would just reach the threshold."""
        return self.sensitivity - margin / _SPOTTING_RANGE

    @property
    def speaking_threshold(self) -> float:
        return self.generator.threshold - _SPEAKING_RANGE * (self.sensitivity - 0.5)

    @classmethod
    def load(
        cls,
        profile: str | PathLike[str] = "cpu",
        overrides: Mapping[str, Any] | None = None,
        conditions: Sequence[str] = (),
    ) -> Self:
        """A profile by name or from a YAML file, then any conditions, then overrides such as {"retriever.k": 3}."""
        values = read_profile(profile)
        for condition in conditions:
            values = merge(values, read_condition(condition))
        for key, value in anchored(overrides or {}, Path()).items():
            values = merge(values, nested(key, value))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise explain(error, cls, profile, overrides or {}) from None

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        roles = {f"{role}.model": getattr(self, role).model for role in _CHAT_ROLES}
        for key, name in (roles | {"generator.writer": self.generator.writer}).items():
            if name is not None and name not in self.models:
                raise ValueError(f'{key} is "{name}", but must be one of the names in models: {", ".join(self.models)}')
        if any(model.url for model in (self.memory.reader, self.perceiver.spotter, self.voice.recogniser, self.nli)):
            raise ValueError(
                "the reader, the spotter, the recogniser and the NLI model run in process, and take no url"
            )
        if not self.memory.ledger and (self.perceiver.kind == "spotter" or self.gate.kind == "ledger"):
            raise ValueError("the spotter and the ledger gate need memory.ledger to be true")
        return self

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        """One server's key must not go to another just because neither names a variable."""
        models = [*self.models.values(), self.memory.embedder]
        unnamed = [model for model in models if model.url and "key_variable" not in model.model_fields_set]
        hosts = sorted({urlsplit(str(model.url)).hostname or "" for model in unnamed})
        if len(hosts) > 1 and os.environ.get(variable := unnamed[0].key_variable):
            raise ValueError(f"{variable} would be sent to {' and '.join(hosts)}. Give each model its key_variable")
        return self
