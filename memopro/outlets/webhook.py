"""Posts each reminder to an address of the user's."""

import base64
import json
import os
import ssl
import time
import uuid
from datetime import datetime
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from memopro.errors import InputError, MemoproError
from memopro.proposals.drafts import Reminder
from memopro.proxies import proxies_for
from memopro.video.address import parse_address

FORMAT = 1
TOKEN_VARIABLE = "MEMOPRO_WEBHOOK_TOKEN"
_TIMEOUT_S = 10
_PAUSES_S = (1, 3)


class _NoRedirects(HTTPRedirectHandler):
    """Notes and the token go to the address that the user gave, and nowhere else."""

    def redirect_request(self, *args: object, **options: object) -> None:
        return None


class Webhook:
    def __init__(self, address: str) -> None:
        self._address = parse_address(address, ("http", "https"), "webhook")
        self._headers = {"Content-Type": "application/json", "User-Agent": "memopro"}
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not all(text.isascii() and text.isprintable() for text in (token, self._address.bare)):
            raise InputError(f"The webhook's address or {TOKEN_VARIABLE} has a character that HTTP forbids. Encode it.")
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        elif self._address.login:
            self._headers["Authorization"] = (
                "Basic " + base64.b64encode(":".join(self._address.login).encode()).decode()
            )

    def send(self, reminder: Reminder) -> None:
        """The `id` is the same on each try, so that a receiver can tell a repeat."""
        head = {"format": "memopro.reminder", "version": FORMAT, "id": uuid.uuid4().hex}
        when = datetime.now().astimezone().isoformat(timespec="seconds")
        body = json.dumps(head | {"time": when} | reminder.to_json()).encode()
        for pause in (*_PAUSES_S, None):
            try:
                request = Request(self._address.bare, body, self._headers)
                return (
                    build_opener(_NoRedirects, proxies_for(self._address.bare))
                    .open(request, timeout=_TIMEOUT_S)
                    .close()
                )
            except HTTPError as error:
                with error:
                    why, may_pass = f"it answered {error.code}", error.code == 429 or error.code >= 500
            except (OSError, HTTPException, ValueError) as error:
                if isinstance(refusal := getattr(error, "reason", None), ssl.SSLCertVerificationError):
                    raise MemoproError(
                        f"A reminder did not reach {self._address.shown}: its certificate is refused "
                        f"({refusal.verify_message.rstrip('.')}). "
                        "Check the address, or name its authority in SSL_CERT_FILE."
                    ) from None
                why, may_pass = "it did not answer", True
            if pause is None or not may_pass:
                break
            time.sleep(pause)
        raise MemoproError(f"A reminder did not reach {self._address.shown}: {why}. Check the webhook and its token.")
