"""How the server says no."""

import time

from memopro.errors import InputError


class RefusedError(InputError):
    """A request that is wrong in a way that HTTP has a status for."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Allowance:
    """A token bucket."""

    def __init__(self, a_second: float, burst: float) -> None:
        self._rate, self._burst, self._left, self._then = a_second, burst, burst, time.monotonic()

    def has_room(self) -> bool:
        now = time.monotonic()
        self._left, self._then = min(self._burst, self._left + (now - self._then) * self._rate), now
        return self._left >= 1

    def take(self) -> bool:
        room = self.has_room()
        self._left -= room
        return room
