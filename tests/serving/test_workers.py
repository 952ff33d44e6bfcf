"""`serve` on several cores."""

import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from cores import THREE_CORES, SigningBackend, give_cores, has_ended, needs_linux, wait_until
from scripted import scripted_extractor
from tiny import SENTENCE

import tercet
from tercet.errors import TercetError
from tercet.runtime.pool import Pool

pytestmark = needs_linux
KERNEL_CACHES = "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"
TEXTS = [f"{SENTENCE} {'Calm. ' * (number % 7)}{number}" for number in range(30)]
RECORDS = scripted_extractor()(TEXTS, return_entities=True)


def records(client, texts):
    return client.post("/extract", json={"texts": texts}).raise_for_status().json()["records"]


@pytest.fixture
def backend(tmp_path):
    return SigningBackend(tmp_path)


@pytest.fixture
def client(serve, backend, monkeypatch):
    give_cores(monkeypatch)
    with Pool(extractor := scripted_extractor(backend)) as pool:
        pool.start()
        yield serve(extractor, pool=pool)


def test_one_text_stays_in_the_server_and_many_are_shared_in_order(client, backend):
    assert records(client, TEXTS[:1]) == RECORDS[:1]
    assert backend.processes() == {os.getpid()}
    assert records(client, TEXTS) == RECORDS
    assert len(backend.processes() - {os.getpid()}) == 3


def test_each_of_many_clients_gets_its_own_records(client):
    with ThreadPoolExecutor(8) as clients:
        found = clients.map(lambda n: records(client, TEXTS[n : n + n % 4]), range(30))
    assert list(found) == [RECORDS[n : n + n % 4] for n in range(30)]


def test_no_request_is_lost_with_a_worker(client, backend, caplog):
    backend.hold.touch()
    with ThreadPoolExecutor() as clients:
        answer = clients.submit(records, client, TEXTS)
        wait_until(lambda: len(backend.processes()) == 3)
        os.kill(max(backend.processes()), signal.SIGKILL)
        backend.hold.unlink()
    assert answer.result() == records(client, TEXTS) == RECORDS
    assert caplog.text.count("goes on without its workers") == 1


def _cache_sizes(_):
    return [os.environ.get(name) for name in KERNEL_CACHES]


def test_the_server_and_its_workers_bound_onednns_caches(monkeypatch):
    give_cores(monkeypatch)
    monkeypatch.setattr(os, "environ", {KERNEL_CACHES[0]: "5000"})
    with Pool(scripted_extractor()) as pool:
        assert (pool.submit(_cache_sizes).result(), _cache_sizes(None)[1]) == (["5000", "64"], None)
    with pytest.raises(TercetError, match="cannot load"):
        tercet.serve("/no-model", port=0)
    assert _cache_sizes(None) == ["5000", "64"]


COMMAND = f"""
{THREE_CORES}
from cores import SigningBackend
from scripted import scripted_extractor
from tercet.__main__ import main
from tercet.runtime import loading

loading.load = lambda *_, **__: scripted_extractor(SigningBackend("."))
main()
"""


def test_the_command_advises_fields_and_its_workers_finish_after_sigterm(backend, tmp_path):
    def refuses():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", client.base_url.port)) != 0

    tests = Path(__file__).parents[1]
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, "serve", "news", "--port", "0"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": f"{tests}:{tests.parent}"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
            client = httpx.Client(base_url=url, timeout=60, trust_env=False)
            with client, ThreadPoolExecutor() as clients:
                both = client.post("/extract", json={"texts": [], "threshold": 0, "precision": 1})
                assert both.json() == {"detail": "give `threshold` or `precision`, not both"}
                backend.hold.touch()
                answer = clients.submit(records, client, TEXTS)
                wait_until(lambda: len(backend.processes()) == 3)
                os.killpg(server.pid, signal.SIGTERM)
                wait_until(refuses)
                backend.hold.unlink()
                assert answer.result() == RECORDS
            assert (server.wait(20), server.stderr.read()) == (0, "")
            assert all(map(has_ended, backend.processes()))
        finally:
            server.kill()
