"""Opens a conversation, for `chat` and for the inbox's Run."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memopro.assembly import Assembly
from memopro.assistant.asides import prompt
from memopro.assistant.conversation import Conversation
from memopro.assistant.mcp_tools import served_tools
from memopro.assistant.own_tools import OwnTools
from memopro.assistant.recall import Recollection
from memopro.assistant.toolbox import Confirm, Toolbox
from memopro.memory.entry import Entry
from memopro.models.hub import fetch_all
from memopro.notebook.notebook import Notebook
from memopro.notebook.pages import Scope
from memopro.proposals.inbox import Runner
from memopro.proposals.proposal import Proposal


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
        with closing(Conversation(assembly.chat(model), bool(model.url), *parts)) as talk:
            yield talk


def runner(assembly: Assembly, notebook: Notebook, confirm: Confirm | None) -> Runner:
    def run(proposal: Proposal, sources: list[Entry]) -> str:
        with conversation(assembly, notebook, None, confirm, is_run=True) as talk:
            answer = talk.say(prompt("run", proposal=proposal.text, sources=sources), is_own=False)
        # A model may say that it did what it could not.
        return (
            f"{answer.text}\n(Tools called: {', '.join(dict.fromkeys(answer.tools)) or 'none, so nothing was done'}.)"
        )

    return run
