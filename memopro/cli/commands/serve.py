"""`serve`: the page and the HTTP API."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from memopro.cli.handover import taking_over
from memopro.cli.options import Folder, Json, Profile, Settings, assemble, opened_notebook
from memopro.cli.outlet_options import Notify, Speak, Troubles, WebhookAddress, outlets_of, telling_troubles
from memopro.cli.output import result


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[str, Option(help="Another address lets other machines in, with the token.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Another name to answer to.")] = None,
    cert: Annotated[Path | None, Option(metavar="FILE", help="Serve HTTPS, which a phone's camera needs.")] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
    pair: Annotated[bool, Option("--pair", help="Show a QR code that pairs a phone on this network.")] = False,
    speak: Speak = False,
    webhook: WebhookAddress = None,
    notify: Notify = True,
    troubles: Troubles = True,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Serve a page to watch, answer the inbox and tend the memory, and an API for other devices."""
    assembly, outlets = assemble(config, settings), outlets_of(speak, webhook, notify)
    from memopro.web.auth.access import TOKEN_VARIABLE, access_for, token_file
    from memopro.web.server import Server, check_certificate
    from memopro.web.server_state import Home
    from memopro.web.sockets import listen

    access = access_for(host, allow_host or [])
    check_certificate(cert, key)
    with listen(host, port) as listener, opened_notebook(assembly, memory, create=True) as notebook:
        assembly.download()
        name, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        url = f"http{'s' * bool(cert)}://{name}:{port}"
        with (
            telling_troubles(outlets if troubles else {}, webhook, True, "I have stopped") as tell,
            closing(Home(assembly, notebook, outlets, tell)) as home,
            token_file(access, notebook.worktree.root.parent, port) as file,
            taking_over(home, port),
            suppress(KeyboardInterrupt),
        ):
            page = f"{url}/?token={access.token}" if file else url
            note = f"Programs find the token in {file}." if file else f"The token is ${TOKEN_VARIABLE}."
            row = {"url": url, "page": page, "token_file": file and str(file.absolute())}
            server = Server(home, access, cert, key)
            link = home.lan.link(home.lan.invite()) if pair else None
            result(as_json, row | {"pair": link}, f"Open {page}\n{note} Ctrl-C stops it.")
            if link and not as_json:
                _show_code(link)
            server.run([listener])


def _show_code(link: str) -> None:
    import segno

    from memopro.web.auth.phones import PAIRING_S

    segno.make_qr(link).terminal(compact=True)
    print(f"Scan this with your phone within {PAIRING_S // 60} minutes, or open {link} there.")
    print("Its browser will warn that it does not know the certificate. Choose to go on.", flush=True)
