"""Who the owner is: a program that holds the token, or a browser that has exchanged it for a session."""

import hmac
import ipaddress
import os
import secrets
import socket
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from starlette.requests import HTTPConnection
from starlette.responses import Response

from memopro.errors import InputError
from memopro.io.files import replacing
from memopro.web import limits

TOKEN_VARIABLE = "MEMOPRO_TOKEN"
_SESSION_S = 30 * 24 * 3600  # how long a browser keeps its cookie
_PROOF_HEADER = "X-Memopro-Proof"


class Keys(Protocol):
    """What the guard asks of `Access`, and of the paired phones."""

    @property
    def names(self) -> Collection[str]: ...
    @property
    def is_chosen(self) -> bool: ...
    @property
    def refusal(self) -> str: ...
    def has_token(self, request: HTTPConnection) -> bool: ...
    def has_session(self, request: HTTPConnection) -> bool: ...
    def begin_session(self, request: HTTPConnection, response: Response) -> str: ...


@dataclass(frozen=True)
class Access:
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    names: Collection[str] = ()
    """Host names to answer to, besides localhost."""
    is_chosen: bool = False
    """The owner chose the token, so it may be guessable, and is neither shown nor stored."""
    refusal = (
        "This server needs its token, as Authorization: Bearer TOKEN. It is in the address that memopro serve "
        "printed and in serve-PORT.token in the memory's folder, or else it is $MEMOPRO_TOKEN."
    )

    def has_token(self, request: HTTPConnection) -> bool:
        return _same(request.headers.get("authorization", ""), f"Bearer {self.token}")

    def has_session(self, request: HTTPConnection) -> bool:
        cookie, proof = cookie_and_proof(request)
        return bool(cookie) and _same(proof, self._proof(cookie))

    def begin_session(self, request: HTTPConnection, response: Response) -> str:
        """Sets the cookie, and gives the proof that must come with it.

        A browser sends a cookie to every port of a host, and so to other users' servers. The page keeps the proof
        where only this port's pages can read it, and no other page can make a request that carries it.
        """
        set_cookie(request, response, cookie := secrets.token_hex(24), _SESSION_S)
        return self._proof(cookie)

    def _proof(self, cookie: str) -> str:
        return hmac.new(self.token.encode(), cookie.encode(), "sha256").hexdigest()


def cookie_and_proof(request: HTTPConnection) -> tuple[str, str]:
    return request.cookies.get(_cookie_name(request), ""), request.headers.get(_PROOF_HEADER, "")


def set_cookie(request: HTTPConnection, response: Response, cookie: str, seconds: int) -> None:
    is_secure = request.url.scheme == "https"
    response.set_cookie(_cookie_name(request), cookie, seconds, secure=is_secure, httponly=True, samesite="strict")


def access_for(host: str, names: Sequence[str]) -> Access:
    own = [] if is_loopback(host) else [host, socket.gethostname(), f"{socket.gethostname()}.local"]
    known = {name.lower() for name in (*names, *own)}
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return Access(names=known)
    if not (len(token) >= limits.MIN_TOKEN_CHARS and token.isascii() and token.isprintable()):
        raise InputError(
            f"{TOKEN_VARIABLE} must have {limits.MIN_TOKEN_CHARS} or more plain characters. Make it longer."
        )
    return Access(token, known, is_chosen=True)


@contextmanager
def token_file(access: Access, folder: Path, port: int) -> Iterator[Path | None]:
    """For the owner's programs. What a killed server leaves opens nothing, since each start has a new token."""
    if access.is_chosen:
        yield None
        return
    path = folder / f"serve-{port}.token"
    with replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text(access.token + "\n")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := ip_address(host)) and address.is_loopback)


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _cookie_name(request: HTTPConnection) -> str:
    """By the port that the browser sees, so that two servers on one host do not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"memopro-{port}" if port.isascii() and port.isdecimal() else "memopro"


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(), wanted.encode())
