"""The phones that are paired, and the one-time code by which the next one gets in."""

import hashlib
import re
import secrets
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.requests import HTTPConnection
from starlette.responses import Response

from memopro.errors import InputError
from memopro.io.files import write_whole
from memopro.web.auth.access import cookie_and_proof, set_cookie
from memopro.web.refusals import RefusedError

FORMAT = 1
PAIRING_S = 300  # how long a code lasts
_SESSION_S = 400 * 24 * 3600  # the longest that Chrome keeps a cookie
# Twelve of these make 59 bits, against some 150,000 guesses from an address while a code lasts. No two look alike.
_LETTERS, _CODE_LENGTH = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 12
_DEVICES = re.compile("iPhone|iPad|Android")


class Phone(BaseModel):
    id: str
    name: str
    time: datetime
    digest: str
    """Of its cookie and proof, which only the phone keeps."""


class Paired(BaseModel):
    """A phone's browser keeps its session for one address and port, so those are kept too."""

    version: int = FORMAT
    address: str = ""
    port: int = 0
    phones: list[Phone] = []


@dataclass(frozen=True)
class Code:
    letters: str
    ends: float


class Phones:
    """Who the owner is on the network. The server's token opens nothing there, and a code opens only one session."""

    names: tuple[str, ...] = ()
    is_chosen = False
    refusal = "This phone is not paired. On the computer, choose Phone on memopro's page, and scan the code."

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._code: Code | None = None

    def read(self) -> Paired:
        """Afresh each time, so that a phone which another server has unpaired is out at once."""
        try:
            paired = Paired.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return Paired()
        except (OSError, ValidationError):
            raise InputError(f"{self._path} cannot be read. Delete it, and pair your phone again.") from None
        if paired.version > FORMAT:
            raise InputError(
                f"{self._path} has format {paired.version}, and this memopro reads up to {FORMAT}. Upgrade it."
            )
        return paired

    @property
    def code(self) -> Code | None:
        code = self._code
        return code if code and time.time() < code.ends else None

    def invite(self, address: str, port: int) -> Code:
        """Phones that were paired at another address cannot reach this one, and are dropped."""
        with self._lock:
            if ((paired := self.read()).address, paired.port) != (address, port):
                self._write(Paired(address=address, port=port))
            letters = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
            self._code = Code(letters, time.time() + PAIRING_S)
            return self._code

    def withdraw(self) -> None:
        self._code = None

    def unpair(self, phone_id: str) -> None:
        with self._lock:
            paired = self.read()
            if len(kept := [phone for phone in paired.phones if phone.id != phone_id]) == len(paired.phones):
                raise RefusedError(404, "No such phone is paired.")
            self._write(paired.model_copy(update={"phones": kept}))

    def phone_of(self, request: HTTPConnection) -> Phone | None:
        digest = _digest(*cookie_and_proof(request))
        try:
            return next((one for one in self.read().phones if secrets.compare_digest(one.digest, digest)), None)
        except InputError:  # the page on the computer says what is wrong
            return None

    def has_session(self, request: HTTPConnection) -> bool:
        return self.phone_of(request) is not None

    def has_token(self, request: HTTPConnection) -> bool:
        given = re.sub(r"[\s-]", "", request.headers.get("authorization", "").removeprefix("Bearer ")).upper()
        code, is_pairing = self.code, request.scope["path"] == "/api/session"
        return is_pairing and code is not None and secrets.compare_digest(given.encode(), code.letters.encode())

    def begin_session(self, request: HTTPConnection, response: Response) -> str:
        cookie, proof = secrets.token_hex(24), secrets.token_hex(24)
        device = _DEVICES.search(request.headers.get("user-agent", ""))
        name, now = device[0] if device else "Browser", datetime.now().replace(microsecond=0)
        with self._lock:
            if not self.has_token(request):
                raise RefusedError(401, self.refusal)
            self._code, paired, replaced = None, self.read(), self.phone_of(request)
            phone = Phone(id=secrets.token_hex(4), name=name, time=now, digest=_digest(cookie, proof))
            phones = [*(one for one in paired.phones if one != replaced), phone]
            self._write(paired.model_copy(update={"phones": phones}))
        set_cookie(request, response, cookie, _SESSION_S)
        return proof

    def _write(self, paired: Paired) -> None:
        write_whole(self._path, paired.model_dump_json(indent=1))


def _digest(cookie: str, proof: str) -> str:
    return hashlib.sha256(f"{cookie} {proof}".encode()).hexdigest()
