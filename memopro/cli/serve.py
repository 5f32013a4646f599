"""`serve`: the page and the HTTP API."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from memopro.cli.options import Folder, Json, Profile, Settings, assemble, opened_notebook
from memopro.cli.output import result


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[str, Option(help="Any address but this machine's own needs $MEMOPRO_TOKEN.")] = "127.0.0.1",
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
    from memopro.web.home import Home
    from memopro.web.serving import Server, access_for, check_certificate, listen

    access = access_for(host, allow_host or [])
    check_certificate(cert, key)
    with listen(host, port) as listener, opened_notebook(assembly, memory, create=True) as notebook:
        assembly.download()
        with closing(Home(assembly, notebook)) as home, suppress(KeyboardInterrupt):
            name = f"[{host}]" if ":" in host else host
            url = f"http{'s' * bool(cert)}://{name}:{listener.getsockname()[1]}"
            result(as_json, {"url": url}, f"Open {url}  Ctrl-C stops it.")
            Server(home, access, cert, key).run([listener])
