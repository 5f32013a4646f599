"""Commands that ask a memory something, and change no entry."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memopro.cli.handover import handed_over, quick
from memopro.cli.options import Folder, Json, Profile, Settings, assemble, opened, opened_notebook
from memopro.cli.output import result
from memopro.errors import InputError
from memopro.status.waits import waiting

if TYPE_CHECKING:
    from memopro.assembly import Assembly
    from memopro.notebook.notebook import Notebook

_MAX_QUERY, _MAX_OBJECTS = 2000, 50
_SHOWN_MEMBERS = 8


def search(
    query: Annotated[str, Argument(help="What to look for, or - to read one query a line.")],
    k: Annotated[int, Option("-k", min=1, max=1000, help="How many entries to show.")] = 5,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Find entries, best first."""
    if query == "-" or not handed_over(_search, memory, config, settings, query, k, as_json):
        with opened_notebook(assembly := assemble(config, settings), memory) as notebook:
            _search(assembly, notebook, query, k, as_json)


@quick
def _search(assembly: "Assembly", notebook: "Notebook", query: str, k: int, as_json: bool) -> None:
    finder = assembly.finder(notebook.memory)
    for asked in _queries(query):
        with waiting("Searching"):
            hits = finder.search(asked, k) if asked else []
        notebook.used([hit.entry for hit in hits[:3]])
        rows = [hit.to_json() for hit in hits]
        lines = [f"{hit.entry.id}  {hit.entry.time:%Y-%m-%d}  {hit.entry.line}" for hit in hits]
        result(as_json, {"query": asked, "hits": rows}, _echo(query, asked) + ("\n".join(lines) or "Nothing found."))
        finder.learn(asked)
    notebook.memory.check_all_read()


def schemas(memory: Folder = None, config: Profile = "cpu", settings: Settings = None, as_json: Json = False) -> None:
    """List the topics that questions are routed to, with their entities."""
    from memopro.memory.graph.schemas import GIVEN

    assembly = assemble(config, settings)
    with opened(assembly, memory) as remembered:
        routes = assembly.finder(remembered).routes()
        for name in routes.schemas:
            members, kind = routes.members(name), "" if name in GIVEN else ", emerged"
            row = {"name": name, "emerged": name not in GIVEN, "entities": members}
            result(as_json, row, f"{name} ({len(members):,}{kind}): {', '.join(members[:_SHOWN_MEMBERS])}")


def cue(
    objects: Annotated[str, Argument(help="Objects separated by commas, or - to read one list a line.")],
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Show what seeing these objects would bring up."""
    if objects == "-" or not handed_over(_cue, memory, config, settings, objects, as_json):
        with opened_notebook(assembly := assemble(config, settings), memory) as notebook:
            _cue(assembly, notebook, objects, as_json)


@quick
def _cue(assembly: "Assembly", notebook: "Notebook", objects: str, as_json: bool) -> None:
    retriever, gate = assembly.retriever(notebook.memory), assembly.gate(notebook.memory)
    for asked in _queries(objects):
        names = tuple(dict.fromkeys(name.strip() for name in asked.split(",") if name.strip()))
        if len(names) > _MAX_OBJECTS:
            raise InputError(f"{len(names)} objects are too many for one view. Give at most {_MAX_OBJECTS}.")
        with waiting("Searching"):
            choice = gate.choose(names, retriever.recall(names))
        found = choice.evidence
        text = _echo(objects, asked)
        text += f"{found.text} ({', '.join(found.sources)})" if found else f"Silence. {choice.why}"
        result(as_json, {"objects": list(names), "evidence": found and found.to_json(), "why": choice.why}, text)
    notebook.memory.check_all_read()


def _echo(argument: str, asked: str) -> str:
    return f"> {asked}\n" if argument == "-" else ""


def _queries(argument: str) -> Iterator[str]:
    """Every line of standard input gets its answer, even a blank one, so that a script can pair them up."""
    if not argument.strip():
        raise InputError("The query is blank. Give some words, or - to read them from standard input.")
    lines = iter(lambda: sys.stdin.buffer.readline(4 * _MAX_QUERY + 8), b"")
    for raw in lines if argument == "-" else [argument.encode("utf-8", "replace")]:
        if len(query := raw.decode("utf-8-sig", "replace").strip()) > _MAX_QUERY:
            raise InputError(f"The query {query[:30]!r}... is over {_MAX_QUERY:,} characters. Shorten it.")
        yield query
