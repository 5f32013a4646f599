"""Stands before every route: who may ask, how often and how much, and what a browser may do with the answer."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memopro.web import limits
from memopro.web.refusals import Allowance, RefusedError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_BODIES = {"/video": limits.MAX_VIDEO_BYTES, "/frames": limits.MAX_FRAME_BYTES, "/sound": limits.MAX_SOUND_BYTES}


@dataclass(frozen=True)
class Access:
    token: str | None = None
    names: Collection[str] = ()
    """Host names to answer to, besides localhost."""


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._requests = lru_cache(1024)(lambda client: Allowance(limits.REQUESTS_A_SECOND, limits.REQUEST_BURST))
        self._guesses = lru_cache(1024)(
            lambda client: Allowance(limits.WRONG_TOKENS_A_SECOND, limits.WRONG_TOKEN_BURST)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        most = next((size for end, size in _BODIES.items() if _is_upload(scope, end)), limits.MAX_JSON_BYTES)
        try:
            self._check(scope, Headers(scope=scope), most)
        except RefusedError as error:
            headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}.get(error.status)
            await JSONResponse({"error": str(error)}, error.status, headers)(scope, receive, sending)
        else:
            await self._app(scope, _capped(receive, most), sending)

    def _check(self, scope: Scope, headers: Headers, most: int) -> None:
        client, host = (scope.get("client") or ("",))[0], headers.get("host", "")
        if not self._requests(client).take():
            raise RefusedError(429, f"That is over {limits.REQUESTS_A_SECOND} requests a second. Slow down.")
        if not self._answers_to(host):
            raise RefusedError(403, "This server does not answer to that name. Start it with --allow-host NAME.")
        if not scope["path"].startswith("/api/"):  # the page's own files hold nothing of the owner's
            return
        origin = headers.get("origin")
        if (origin and origin.partition("://")[2] != host) or headers.get("sec-fetch-site") in (
            "cross-site",
            "same-site",
        ):
            raise RefusedError(403, "Another site's page may not use this server. Open memopro's own page.")
        self._check_token(client, headers.get("authorization", ""))
        if (length := headers.get("content-length", "0")).isdecimal() and int(length[:20]) > most:
            raise RefusedError(413, _too_large(most))

    def _answers_to(self, host: str) -> bool:
        """A stranger's name can be pointed at this machine. A bare address cannot."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self._access.names or bool(self._access.token and _address(name))

    def _check_token(self, client: str, given: str) -> None:
        if not self._access.token:
            return
        if not self._guesses(client).has_room():
            raise RefusedError(429, "Too many wrong tokens came from this address. Wait a minute.")
        if not secrets.compare_digest(given.encode(), f"Bearer {self._access.token}".encode()):
            if given:
                self._guesses(client).take()
            raise RefusedError(401, "This server needs its token. Send it as Authorization: Bearer TOKEN.")


def _is_upload(scope: Scope, end: str) -> bool:
    return scope["method"] == "POST" and scope["path"].endswith(end)


def _capped(receive: Receive, most: int) -> Receive:
    """A chunked body declares no length."""
    size = 0

    async def receiving() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > most:
            raise HTTPException(413, _too_large(most))
        return message

    return receiving


def _too_large(most: int) -> str:
    return f"The request is over {most:,} bytes. Send less."


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
