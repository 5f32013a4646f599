"""Binds the port and runs the server."""

import socket
import ssl
from pathlib import Path
from types import FrameType

import uvicorn

from memopro.errors import InputError
from memopro.web.access import Access
from memopro.web.app import make_app
from memopro.web.home import Home

_CLOSING_S = 3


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
