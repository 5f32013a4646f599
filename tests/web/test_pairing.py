"""Pairing, with the loopback interface standing for the local network."""

import json
import socket
import ssl
import stat
import time
from contextlib import closing
from http.client import HTTPSConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from commands import eventually

from memopro.web.auth import lan_server
from memopro.web.auth.phones import PAIRING_S


class Phone:
    """It checks the certificate against the authority, as strictly as a phone that has installed it."""

    def __init__(self, owner):
        self.at, self.headers = urlsplit(owner.ok("GET", "phones")["url"]), {"User-Agent": "Mozilla (iPhone)"}
        self.context = ssl.create_default_context(cadata=owner.open("GET", "/api/pairing/authority").read().decode())
        self.context.verify_flags |= ssl.VERIFY_X509_STRICT

    def open(self, method, path, token=None):
        connection = HTTPSConnection(self.at.hostname, self.at.port, context=self.context, timeout=30)
        connection.request(method, path, None, self.headers | ({"Authorization": f"Bearer {token}"} if token else {}))
        return connection

    def status(self, *request):
        with closing(self.open(*request)) as connection:
            return connection.getresponse().status

    def pair(self, code):
        with closing(self.open("POST", "/api/session", code)) as connection:
            response = connection.getresponse()
            self.headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
            self.headers["X-Memopro-Proof"] = json.load(response)["proof"]
        return self


def is_listening(at):
    with socket.socket() as probe:
        return probe.connect_ex((at.hostname, at.port)) == 0


def test_a_code_lets_one_phone_in_and_nothing_else_opens_the_door(client):
    assert client.ok("GET", "phones")["url"] is None
    code = client.ok("POST", "pairing")["code"]
    stranger, paths = Phone(client), client.ok("GET", "openapi.json")["paths"]
    routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert {stranger.status(*route, client.token) for route in routes} == {401}
    assert stranger.status("GET", "/api/loops", code) == stranger.status("POST", "/api/session", code[::-1]) == 401

    phone = Phone(client).pair(f"{code[:4]}-{code[4:]}".lower())
    assert phone.status("GET", "/api/loops") == 200
    assert stranger.status("POST", "/api/session", code) == 401
    assert (phone.status("POST", "/api/pairing"), phone.status("POST", "/api/session")) == (403, 401)
    assert [one["name"] for one in client.ok("GET", "phones")["phones"]] == ["iPhone"]


def test_a_code_that_runs_out_is_refused_and_the_door_shuts(client, monkeypatch):
    code = client.ok("POST", "pairing")["code"]
    phone, later = Phone(client), time.time() + PAIRING_S + 1
    with monkeypatch.context() as patch:
        patch.setattr(client.home.lan, "tend", lambda: None)
        monkeypatch.setattr("memopro.web.auth.phones.time", SimpleNamespace(time=lambda: later))
        assert phone.status("POST", "/api/session", code) == 401
    eventually(lambda: not is_listening(phone.at))


def test_a_phone_outlasts_a_restart_on_the_same_network_until_it_is_unpaired(serve, tmp_path, monkeypatch):
    with serve() as client:
        code = client.ok("POST", "pairing")["code"]
        phone = Phone(client).pair(code)
    assert not is_listening(phone.at)
    stored = [tmp_path / "m/phones.json", tmp_path / "m/phones.pem"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in stored} == {0o600}
    assert phone.headers["X-Memopro-Proof"] not in stored[0].read_text()
    assert stored[1].read_text().count("BEGIN PRIVATE KEY") == 1

    monkeypatch.setattr(lan_server, "own_addresses", list)
    with serve() as client:
        client.home.lan.tend()
        assert not is_listening(phone.at)
        assert "no private network" in client.ask("POST", "pairing")[1]["error"]
        monkeypatch.setattr(lan_server, "own_addresses", lambda: ["127.0.0.1"])
        eventually(lambda: is_listening(phone.at))
        client.ok("POST", "pairing")  # it keeps the door open
        with closing(phone.open("GET", "/api/events")) as connection:
            stream = connection.getresponse()
            assert stream.readline() == b"event: ready\n"
            client.ok("DELETE", f"phones/{client.ok('GET', 'phones')['phones'][0]['id']}")
            stream.read()  # it ends
        assert phone.status("GET", "/api/loops") == 401
        client.ok("DELETE", "pairing")
        eventually(lambda: not is_listening(phone.at))


@pytest.mark.parametrize(("stored", "told"), [("{", "Delete it"), ('{"version": 2}', "Upgrade it")])
def test_a_damaged_or_newer_list_of_phones_is_named(client, tmp_path, stored, told):
    (tmp_path / "m/phones.json").write_text(stored)
    status, answer = client.ask("POST", "pairing")
    assert status == 400 and "phones.json" in answer["error"] and told in answer["error"]


def test_only_private_addresses_are_offered_and_the_likeliest_wifi_comes_first(monkeypatch):
    found = ["127.0.0.1", "172.17.0.1", "203.0.113.9", ("fe80::1", 0, 1), "192.168.1.20"]
    adapters = [SimpleNamespace(ips=[SimpleNamespace(ip=one)]) for one in found]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: adapters)
    assert lan_server.own_addresses() == ["192.168.1.20", "172.17.0.1"]


def test_a_listener_that_comes_back_is_sent_the_reminders_that_it_missed_unless_they_were_forgotten(client):
    def heard(last_id):
        with client.open("GET", "/api/events", **{"Last-Event-ID": last_id}) as stream:
            lines = [*iter(lambda: stream.readline().decode().strip(), "event: ready")]
            _, newest = stream.readline(), stream.readline().decode().removeprefix("id: ").strip()
        return [json.loads(one[5:])["text"] for one in lines if one.startswith("data:")], newest

    client.home.events.send("reminder", {"text": "one"})
    texts, last_id = heard("")
    client.home.events.send("reminder", {"text": "two"})
    assert (texts, heard(last_id)[0], heard("earlier-7")[0]) == ([], ["two"], ["one", "two"])
    client.home.events.send("forgot")
    assert heard(last_id)[0] == []
