"""Opens a conversation, for `chat` and for the inbox's Run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from memopro.assembly import Assembly
from memopro.assistant.asides import prompt
from memopro.assistant.conversation import Conversation
from memopro.assistant.mcp_tools import served_tools
from memopro.assistant.own_tools import OwnTools
from memopro.assistant.recall import Recollection
from memopro.assistant.toolbox import Confirm, Toolbox, permission
from memopro.config.sections import AssistantSettings
from memopro.errors import InputError, ModelError
from memopro.memory.entry import Entry
from memopro.models.hub import fetch_all
from memopro.models.tools import Remark
from memopro.notebook.notebook import Notebook
from memopro.notebook.pages import Scope
from memopro.proposals.inbox import Outcome, Runner
from memopro.proposals.proposal import Proposal
from memopro.voice.sentences import sort_out

_SHOWN_CHARS = 1000


@contextmanager
def conversation(
    assembly: Assembly, notebook: Notebook, workspace: Path | None, confirm: Confirm | None, is_run: bool = False
) -> Iterator[Conversation]:
    settings = assembly.config.assistant
    model = assembly.config.models[settings.model]
    recollection = Recollection(notebook, assembly.finder(notebook.memory), Scope.of_workspace(workspace))
    own, rules = OwnTools(recollection, workspace), settings.permissions | (settings.run_permissions if is_run else {})
    fetch_all([model])
    with served_tools(settings.servers if settings.tools else {}, settings.tool_timeout_s) as served:
        toolbox = Toolbox([*own.equipped(), *served] if settings.tools else [], rules, confirm, settings.tool_timeout_s)
        parts = (recollection, assembly.sources(notebook), own, toolbox, settings, assembly.persona(notebook.memory))
        answerer = assembly.answerer(notebook.memory, recollection.own)
        with closing(Conversation(assembly.chat(model), bool(model.url), answerer, _question_in, *parts)) as talk:
            yield talk


def _question_in(message: str) -> str:
    return sort_out(message).question


def can_run(settings: AssistantSettings, can_ask: bool) -> bool:
    """Whether any tool could act. memopro's own only read and take notes."""
    rules, enough = settings.permissions | settings.run_permissions, ("allow", "ask") if can_ask else ("allow",)
    names = [name for server in settings.servers for name in (f"{server}__", *(r for r in rules if "__" in r))]
    return settings.tools and any(permission(rules, name) in enough for name in names)


def runner(assembly: Assembly, notebook: Notebook, confirm: Confirm | None) -> Runner:
    def run(proposal: Proposal, sources: list[Entry]) -> Outcome:
        if not can_run(assembly.config.assistant, confirm is not None):
            raise InputError(
                "Nothing can be run: no tool may act for you. Give the assistant one, with assistant.tools, "
                "assistant.servers and assistant.run_permissions, or answer with done or snooze."
            )
        with conversation(assembly, notebook, None, confirm, is_run=True) as talk:
            try:
                talk.say(prompt("run", proposal=proposal.text, sources=sources), is_own=False)
            except ModelError as error:
                if not talk.results:
                    raise
                return _outcome(talk.results, f"Then the model failed. {error}")
        return _outcome(talk.results)

    return run


def _outcome(results: Sequence[Remark], *more: str) -> Outcome:
    """In the tools' own words alone, since a model may say that it did what it could not."""
    acted = any(not result.failed for result in results)
    lines = [f"{result.calls[0].name}: {result.text[:_SHOWN_CHARS]}" for result in results]
    return Outcome("\n".join([*["Nothing was done."] * (not acted), *lines, *more]), acted)
