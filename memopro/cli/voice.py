"""`listen`, and the commands that show and delete what listening keeps."""

import math
from contextlib import ExitStack, closing, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from memopro.cli.options import DayFirst, Folder, Json, Profile, Settings, assemble, moment_of, opened, opened_notebook
from memopro.cli.output import passing, remark, result
from memopro.errors import InputError

if TYPE_CHECKING:
    from memopro.outlets.voice import Voice
    from memopro.voice.turn import Turn

_INTRODUCTION_S = 15


class Keep(StrEnum):
    voiceprints = "voiceprints"
    backgrounds = "backgrounds"
    waveforms = "waveforms"


def listen(
    source: Annotated[str, Argument(help="mic, mic:N, a sound file, or a video with sound.")] = "mic",
    keep: Annotated[list[Keep] | None, Option(help="Also store these for each turn. May be repeated.")] = None,
    speak: Annotated[bool, Option("--speak", help="Say each answer in the system's voice.")] = False,
    live: Annotated[bool, Option("--live", help="Play a file at its true pace, as a microphone would.")] = False,
    seconds: Annotated[float | None, Option(metavar="N", min=1, help="Stop after this much sound.")] = None,
    now: Annotated[str | None, Option(metavar="TIME", help="When the recording began. [default: now]")] = None,
    day_first: DayFirst = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Remember what is said, and answer questions from memory."""
    from memopro.assembly import keeping_up
    from memopro.listening import Listening
    from memopro.models.bundled import check_voice_extra
    from memopro.outlets.voice import Voice
    from memopro.voice.sources import open_sound, up_to

    assembly = assemble(config, [*(settings or []), *(f"voice.keep_{one}=true" for one in keep or [])])
    check_voice_extra()
    sound, voice, began = (
        open_sound(source, live),
        Voice() if speak else None,
        moment_of(now, day_first) if now else None,
    )
    with ExitStack() as stack:
        notebook = stack.enter_context(opened_notebook(assembly, memory, create=True))
        stack.enter_context(closing(keeping_up(notebook)))
        listening = stack.enter_context(closing(Listening(assembly, notebook.memory, began)))
        listening.get_ready()
        _introduce(sound.name if sound.is_live else None, "me" in assembly.speakers(notebook.memory).known())
        count = 0
        # Ctrl-C is how a microphone's conversation ends.
        with suppress(*[KeyboardInterrupt] * (sound.duration is None)):
            for samples in stack.enter_context(closing(up_to(sound, seconds or math.inf))):
                for turn in listening.hear(samples, partials=sound.is_live):
                    count += _show(turn, voice, as_json)
                passing(listening.ears.stages.text)
        count += _show(listening.end_turn(), voice, as_json)
    listening.report_failures()
    remark(f"Heard {count} turn(s)." if count else "No speech was heard, and nothing was stored.")


def voices(
    add: Annotated[str | None, Option(metavar="NAME", help="Learn a voice under this name. Your own is: me")] = None,
    source: Annotated[str, Option("--from", metavar="SOURCE", help="mic, or a file of that voice alone.")] = "mic",
    forget: Annotated[str | None, Option(metavar="NAME", help="Delete this voiceprint.")] = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """List the voices that it knows, learn one, or forget one."""
    from memopro.voice.speakers import checked_name

    assembly = assemble(config, settings)
    speech = _speech_of(source, checked_name(add)) if add is not None else None
    with opened(assembly, memory, create=add is not None) as remembered:
        speakers = assembly.speakers(remembered)
        if forget is not None:
            speakers.forget(forget)
        if add is not None and speech is not None:
            speakers.learn(add, speech, source)
        for name, length in (known := speakers.known()).items():
            result(as_json, {"name": name, "seconds": round(length, 1)}, f"{name}  (from {length:.0f} s of speech)")
        if "me" not in known:
            remark("Your own voice is not known, so any strange voice counts as yours. Run: memopro voices --add me")


def heard(
    about: Annotated[str | None, Option(metavar="NAME", help="Only turns that name this, or that it said.")] = None,
    sounds_like: Annotated[str | None, Option(metavar="ID|FILE", help="Turns with this sound behind them.")] = None,
    voice_like: Annotated[str | None, Option(metavar="ID|FILE|NAME", help="Turns in this voice.")] = None,
    save: Annotated[tuple[str, Path] | None, Option(metavar="ID FILE", help="Write a turn's sound as FLAC.")] = None,
    erase: Annotated[list[Keep] | None, Option(help="Delete these from every turn. May be repeated.")] = None,
    k: Annotated[int, Option("-k", min=1, max=1000, help="How many turns to show.")] = 20,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Show spoken turns: the latest, or those that sounded like another."""
    from memopro.files import write_whole
    from memopro.voice.archive import Archive

    if sum(option is not None for option in (about, sounds_like, voice_like, save, erase or None)) > 1:
        raise InputError("Give only one of --about, --sounds-like, --voice-like, --save and --erase.")
    assembly = assemble(config, settings)
    with opened(assembly, memory) as remembered:
        archive = Archive(remembered, assembly.speakers(remembered))
        if save:
            write_whole(save[1], archive.waveform(save[0]))
        elif erase:
            remark(f"Erased from {archive.erase([one.removesuffix('s') for one in erase])} turn(s).")
        else:
            like = sounds_like or voice_like
            found = (
                archive.like(like, "background" if sounds_like else "voiceprint", k)
                if like
                else archive.latest(about, k)
            )
            for one in found:
                entry = one.entry
                said = f"{entry.speaker or 'me'}: {entry.text}  (arousal {one.arousal:.2f})"
                result(as_json, one.to_json(), f"{entry.id}  {entry.time:%Y-%m-%d %H:%M}  {said}")
            if not found:
                remark("No such turn was found.")


def persona(
    forget: Annotated[list[str] | None, Option(metavar="ID", help="Delete a node, or: all. May be repeated.")] = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Show the traits and feelings that it has learnt of you, with their evidence, or delete them."""
    from memopro.memory.persona import Persona

    with opened(assemble(config, settings), memory) as remembered:
        graph = Persona(remembered.store)
        nodes = graph.forget(None if "all" in forget else forget) if forget else graph.nodes()
        for node in nodes:
            lines = [f"    from {entry.id}, {entry.time:%Y-%m-%d}: {entry.text}" for entry in node.evidence]
            result(
                as_json,
                node.to_json(),
                "\n".join([f"{'Forgot ' * bool(forget)}{node.id}  {node.kind}: {node.text}", *lines]),
            )
        if not (nodes or forget):
            remark("Nothing has been learnt. Feelings come from `memopro listen`, and traits from three conversations.")


def _introduce(live_name: str | None, knows_wearer: bool) -> None:
    if not knows_wearer:
        remark("Any strange voice counts as yours, until you run: memopro voices --add me")
    if live_name:
        remark(f"Listening to {live_name}. Ctrl-C stops it.")


def _show(turn: "Turn | None", voice: "Voice | None", as_json: bool) -> bool:
    from memopro.report.page import clock
    from memopro.voice.turn import to_json

    if turn is None:
        return False
    passing("")
    if not as_json:  # at once, since storing takes a moment
        print_lines = [f"{clock(turn.t)}  {turn.speaker}: {turn.text}", *([f"      {turn.answer}"] * bool(turn.answer))]
        result(False, {}, "\n".join(print_lines))
    if voice and turn.answer:
        voice.say(turn.answer)
    row = to_json(turn)
    changes = [f"      [{state}: {loop['text']}]" for state in ("opened", "closed") for loop in row[state]]
    if as_json or changes:
        result(as_json, row, "\n".join(changes))
    return True


def _speech_of(source: str, name: str) -> Any:
    from memopro.models.voice_activity import VoiceActivity
    from memopro.voice.sources import open_sound, up_to
    from memopro.voice.speakers import MOST_S, speech_in

    activity, sound = VoiceActivity(), open_sound(source)
    if sound.is_live:
        remark(f"Recording the voice of {name} for {_INTRODUCTION_S} s. Talk as usual, about anything.")
    return speech_in(up_to(sound, _INTRODUCTION_S if sound.is_live else MOST_S), activity.chance)
