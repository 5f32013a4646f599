"""A data set's answers. Only scoring, training and the oracle conditions may read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from memopro.bench.json_files import read_json

Window = tuple[float, float]


def _listed(value: Any) -> Any:
    """One window may stand alone, and null means none."""
    if value is None:
        return []
    return [value] if isinstance(value, list) and value and not isinstance(value[0], list) else value


def _forwards(window: Window) -> Window:
    if window[1] < window[0]:
        raise ValueError(f"the window [{window[0]:g}, {window[1]:g}] ends before it starts")
    return window


_Second = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Windows = Annotated[tuple[Annotated[tuple[_Second, _Second], AfterValidator(_forwards)], ...], BeforeValidator(_listed)]


class _Annotation(BaseModel):
    model_config = ConfigDict(frozen=True)


class Remembered(_Annotation):
    """One annotated memory: what a good reminder rests on."""

    kind: Literal["episodic", "semantic"]
    text: str = Field(min_length=1)
    day_offset: int | None = None


class Target(_Annotation):
    """An item of memory/<uid>.json."""

    target: str = ""
    worth_triggering: bool = True
    open_loop: str | None = None
    """The matter in one sentence. Only a warm start reads it: no judge may."""
    memories: tuple[Remembered, ...] = ()
    trigger_window: Windows = ()
    """Our addition, for a clip with several targets. Without it, the clip's windows are the target's."""


class Trigger(_Annotation):
    trigger_window: Windows


@dataclass(frozen=True)
class Answers:
    """A negative has no windows and no targets."""

    windows: tuple[Window, ...]
    targets: tuple[Target, ...]

    @property
    def memories(self) -> tuple[Remembered, ...]:
        return tuple(memory for target in self.targets for memory in target.memories)


def load_answers(folder: Path, uids: Iterable[str]) -> dict[str, Answers]:
    overrides = load_overrides(folder)
    return {uid: answers_of(folder, uid, overrides) for uid in uids}


def load_overrides(folder: Path) -> dict[str, tuple[Window, ...]]:
    path = folder / "windows.json"
    return read_json(path, dict[str, Windows]) if path.exists() else {}


def answers_of(folder: Path, uid: str, overrides: dict[str, tuple[Window, ...]]) -> Answers:
    windows = (
        overrides[uid] if uid in overrides else read_json(folder / "trigger" / f"{uid}.json", Trigger).trigger_window
    )
    path = folder / "memory" / f"{uid}.json"
    targets = read_json(path, list[Target]) if windows and path.exists() else []
    return Answers(windows, tuple(target for target in targets if target.worth_triggering and target.memories))
