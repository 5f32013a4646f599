"""A request to this machine must not go by way of a proxy, which would get to read it."""

from urllib.parse import urlsplit
from urllib.request import ProxyHandler


def proxies_for(address: str) -> ProxyHandler:
    return ProxyHandler({} if urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1") else None)
