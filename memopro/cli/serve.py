"""`serve`: the page and the HTTP API."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from memopro.cli.options import Folder, Json, Profile, Settings, assemble, opened_notebook
from memopro.cli.output import result


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[str, Option(help="Another address lets other machines in, with the token.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Another name to answer to.")] = None,
    cert: Annotated[Path | None, Option(metavar="FILE", help="Serve HTTPS, which a phone's camera needs.")] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's key.")] = None,
    memory: Folder = None,
    config: Profile = "cpu",
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Serve a page to watch, answer the inbox and tend the memory, and an API for other devices."""
    assembly = assemble(config, settings)
    from memopro.web.access import TOKEN_VARIABLE, access_for, token_file
    from memopro.web.home import Home
    from memopro.web.serving import Server, check_certificate, listen

    access = access_for(host, allow_host or [])
    check_certificate(cert, key)
    with listen(host, port) as listener, opened_notebook(assembly, memory, create=True) as notebook:
        assembly.download()
        name, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        url = f"http{'s' * bool(cert)}://{name}:{port}"
        with (
            closing(Home(assembly, notebook)) as home,
            token_file(access, notebook.shelf.root.parent, port) as file,
            suppress(KeyboardInterrupt),
        ):
            page = f"{url}/?token={access.token}" if file else url
            note = f"Programs find the token in {file}." if file else f"The token is ${TOKEN_VARIABLE}."
            row = {"url": url, "page": page, "token_file": file and str(file.absolute())}
            result(as_json, row, f"Open {page}\n{note} Ctrl-C stops it.")
            Server(home, access, cert, key).run([listener])
