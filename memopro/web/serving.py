"""Binds the port and runs the server."""

import os
import socket
import ssl
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

import uvicorn

from memopro.errors import InputError
from memopro.web import limits
from memopro.web.app import make_app
from memopro.web.guard import Access, is_loopback
from memopro.web.home import Home

TOKEN_VARIABLE = "MEMOPRO_TOKEN"
_CLOSING_S = 3


def access_for(host: str, names: Sequence[str]) -> Access:
    """Another name means a proxy or another machine, so it needs the token too."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not (len(token) >= limits.MIN_TOKEN_CHARS and token.isascii() and token.isprintable()):
        raise InputError(
            f"{TOKEN_VARIABLE} must have {limits.MIN_TOKEN_CHARS} or more plain characters. Make it longer."
        )
    if not token and (names or not is_loopback(host)):
        raise InputError(
            f"Other machines could read your notes. Set a token: export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
        )
    own = [] if is_loopback(host) else [host, socket.gethostname(), f"{socket.gethostname()}.local"]
    return Access(token or None, {name.lower() for name in (*names, *own)})


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except OSError as error:
        raise InputError(
            f"{host} port {port} cannot be used ({error.strerror}). Give --port or --host another."
        ) from None


def check_certificate(cert: Path | None, key: Path | None) -> None:
    try:
        if cert or key:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert or "", key, password="")
    except OSError:
        raise InputError("--cert and --key must name a PEM certificate and its key, with no password.") from None


class Server(uvicorn.Server):
    def __init__(self, home: Home, access: Access, cert: Path | None = None, key: Path | None = None) -> None:
        # The access log would hold searches, and a proxy's headers would let a client choose its address.
        config = uvicorn.Config(
            make_app(home, access),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=120,
            timeout_graceful_shutdown=_CLOSING_S,
            ssl_certfile=cert,
            ssl_keyfile=key,
        )
        super().__init__(config)
        self._home = home

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._home.events.close()  # a listener would never end by itself
        super().handle_exit(sig, frame)
