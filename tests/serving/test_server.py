import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from cores import wait_until
from prometheus_client.parser import text_string_to_metric_families
from scripted import ScriptedBackend, scripted_extractor
from tiny import SENTENCE, plain

from tercet.errors import TercetError
from tercet.serving.limits import Limits
from tercet.serving.listening import listen
from tercet.serving.server import required_key
from tercet.serving.server import serve as serve_command

STORY = "Orbis eyed Teltrix. Norvane bought Teltrix in Aldport."
EYED = ("Orbis", "acquired", "Teltrix")
BOUGHT = ("Norvane", "acquired", "Teltrix")
BASED = ("Teltrix", "based_in", "Aldport")
JSON = {"Content-Type": "application/json"}


class HeldBackend(ScriptedBackend):
    """Holds its batches until it is released, and notes their sizes."""

    def __init__(self):
        super().__init__()
        self.entered, self.released, self.sizes = threading.Event(), threading.Event(), []

    def __call__(self, batch, threshold):
        self.entered.set()
        assert self.released.wait(60)
        self.sizes.append(len(batch["input_ids"]))
        return super().__call__(batch, threshold)


def extract(client, *texts, **options):
    return client.post("/extract", content=json.dumps({"texts": texts, **options}), headers=JSON)


def triples(response):
    assert response.status_code == 200, response.text
    return [plain(record["triples"]) for record in response.json()["records"]]


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.fixture
def held(serve):
    """A server whose model is busy with one sentence: (client, backend, a way to queue more)."""
    backend = HeldBackend()
    client = serve(scripted_extractor(backend), limits=Limits(queue=100_000))
    with ThreadPoolExecutor(20) as pool:

        def queue(*texts, **options):
            before = metric(client, "tercet_queue_characters")
            answer = pool.submit(extract, client, *texts, **options)
            wait_until(lambda: metric(client, "tercet_queue_characters") > before)
            return answer

        queue(SENTENCE)
        assert backend.entered.wait(60)
        yield client, backend, queue
        backend.released.set()


def test_records_are_the_extractors(serve):
    texts = [STORY, "", "📈 " + SENTENCE, "\ud83d " + SENTENCE, "Markets were calm. " * 40 + STORY]
    records = extract(serve(), *texts).json()["records"]
    assert records == scripted_extractor()(texts, return_entities=True)
    assert records[2]["triples"][0]["subject"]["start"] == 2


def test_options(serve):
    client = serve()
    assert triples(extract(client)) == []
    assert triples(extract(client, STORY)) == [{BOUGHT, BASED}]
    assert triples(extract(client, STORY, threshold=0)) == [{EYED, BOUGHT, BASED}]
    assert triples(extract(client, STORY, precision=0.9, batch_size=1)) == [{BOUGHT}]
    assert triples(extract(client, STORY, relations=["based_in"], threshold=None)) == [{BASED}]
    assert triples(extract(client, "Orbis bought Marlow", seen_types_only=True)) == [set()]
    assert "entities" not in extract(client, STORY, return_entities=False).json()["records"][0]


def test_the_servers_threshold_gives_way_to_a_requests(serve):
    client = serve(precision=0.9)
    assert client.get("/model").json()["threshold"] == 0.8
    assert triples(extract(client, STORY)) == [{BOUGHT}]
    assert triples(extract(client, STORY, threshold=0.6)) == [{BOUGHT, BASED}]
    assert triples(extract(client, STORY, precision=0.5)) == [{EYED, BOUGHT, BASED}]
    with pytest.raises(TercetError, match="no threshold gave a precision"):
        serve(precision=0.99)


def test_a_malformed_request_gets_one_sentence(serve):
    client = serve()
    for body, detail in {
        b'{"texts": "one"}': "texts: Input should be a valid list",
        b'{"text": ["one"]}': "texts: Field required",
        b'["one"]': "the body: ",
        b'{"texts": [': "not JSON at character 11",
        b'{"texts": [], "treshold": 0.5}': "treshold: Extra inputs",
        b'{"texts": [], "\\ud83d": 0.5}': "",
        b'{"texts": [], "threshold": NaN}': "the threshold must be from 0 to 1",
        b'{"texts": [], "threshold": 0.5, "precision": 0.5}': "give `threshold` or `precision`",
        b'{"texts": [], "relations": ["\\ud83d"]}': "unknown relations",
        b'{"texts": [], "batch_size": 100000}': "batch_size: ",
    }.items():
        response = client.post("/extract", content=body, headers=JSON)
        assert response.status_code == 422, body
        assert response.json()["detail"].startswith(detail)
    assert "Content-Type" in client.post("/extract", content=b'{"texts": []}').json()["detail"]


def test_limits_get_413(serve):
    limits = Limits(texts=3, characters=50, queue=10)
    client = serve(limits=limits)
    assert extract(client, "📈" * 48, "a", "b").status_code == 200
    for texts, detail in ((["a"] * 4, "4 texts"), (["a" * 25, "a" * 26], "51 characters")):
        response = extract(client, *texts)
        assert (response.status_code, response.json()["detail"][: len(detail)]) == (413, detail)
    # With no Content-Length, the bytes are counted as they come.
    body = iter([b'{"texts": []', b" " * limits.body_bytes, b"}"])
    assert client.post("/extract", content=body, headers=JSON).status_code == 413
    body = b" " * (limits.body_bytes + 1)
    assert client.post("/predict", content=body, headers=JSON).status_code == 413


def test_waiting_requests_share_a_batch_and_keep_their_own_options(held):
    _, backend, queue = held
    names = ["Norvane", "Teltrix", "Orbis"]
    answers = [queue(f"{name} bought Orbis") for name in names]
    lenient, strict = queue(STORY, threshold=0.1), queue(STORY, threshold=0.8)
    backend.released.set()
    for name, answer in zip(names, answers, strict=True):
        assert triples(answer.result()) == [{(name, "acquired", "Orbis")}]
    assert triples(lenient.result()) == [{EYED, BOUGHT, BASED}]
    assert triples(strict.result()) == [{BOUGHT}]
    assert backend.sizes[:2] == [1, 3]


def test_a_short_request_does_not_wait_for_the_end_of_a_long_one(held, monkeypatch):
    _, backend, queue = held
    texts = [f"{number} {SENTENCE}" for number in range(900)]
    long, short = queue(*texts), queue(STORY, threshold=0.1)
    thresholds, run = [], HeldBackend.__call__
    monkeypatch.setattr(
        HeldBackend, "__call__", lambda *call: thresholds.append(call[-1]) or run(*call)
    )
    backend.released.set()
    assert [record["text"] for record in long.result().json()["records"]] == texts
    assert triples(short.result()) == [{EYED, BOUGHT, BASED}]
    assert thresholds.index(0.1) < len(thresholds) / 2


def test_a_full_queue_refuses_at_once_and_recovers(held):
    client, backend, queue = held
    accepted = queue(" " * 99_900)
    refused = extract(client, SENTENCE)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert client.get("/health").status_code == 200
    backend.released.set()
    assert triples(accepted.result()) == [set()]
    assert triples(extract(client, SENTENCE)) == [{BOUGHT}]
    assert metric(client, "tercet_queue_characters") == 0


def connect(client, sent=b""):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20)
    connection.sendall(sent)
    return connection


def raw_request(*texts):
    body = json.dumps({"texts": texts})
    head = (
        f"POST /extract HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    )
    return f"{head}\r\n\r\n{body}".encode()


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_a_request_whose_client_has_left_frees_the_queue_and_is_not_run(held):
    client, backend, queue = held
    with connect(client, raw_request(*[STORY] * 990)):
        wait_until(lambda: metric(client, "tercet_queue_characters") == 99_100)
    wait_until(lambda: metric(client, "tercet_queue_characters") == 100)
    accepted = queue(*(SENTENCE + " x" * count for count in range(20)))
    backend.released.set()
    assert len(triples(accepted.result())) == 20
    assert sum(backend.sizes) == 21


def test_a_late_client_is_cut_but_not_one_that_waits_for_the_model(held, monkeypatch):
    client, backend, queue = held
    monkeypatch.setattr("tercet.serving.connections.CLIENT_SECONDS", 1)
    waiting = queue(SENTENCE)
    late = [connect(client, raw_request(SENTENCE)[:end]) for end in (0, 20, -5)]
    for connection in late:
        with connection:
            assert is_closed(connection)
    backend.released.set()
    assert triples(waiting.result()) == [{BOUGHT}]


def test_a_client_that_never_reads_its_answer_does_not_keep_the_server(serve, monkeypatch):
    monkeypatch.setattr("tercet.serving.connections.CLIENT_SECONDS_AT_STOP", 0.1)
    monkeypatch.setattr("tercet.serving.connections.CLIENT_SECONDS", 3600)
    monkeypatch.setattr("tercet.serving.messages.EscapedJSON.render", lambda *_: b" " * 30_000_000)
    client = serve()
    with connect(client, raw_request(SENTENCE)) as connection, ThreadPoolExecutor() as pool:
        assert connection.recv(4) == b"HTTP"
        try:
            pool.submit(client.stop_server).result(20)
        finally:
            connection.close()


def test_silent_connections_give_up_their_places(serve, monkeypatch):
    for module in ("connections", "listening"):
        monkeypatch.setattr(f"tercet.serving.{module}.MAX_CONNECTIONS", 10)
    client = serve()
    with ExitStack() as stack:
        silent = [stack.enter_context(connect(client)) for _ in range(30)]
        assert client.get("/health").status_code == 200
        assert triples(extract(client, SENTENCE)) == [{BOUGHT}]
        assert is_closed(silent[0])


def test_a_bad_text_fails_alone(held):
    client, backend, queue = held
    before, mixed, after = queue(SENTENCE), queue(SENTENCE, "POISON", None, STORY), queue(SENTENCE)
    backend.released.set()
    assert triples(before.result()) == triples(after.result()) == [{BOUGHT}]
    assert triples(mixed.result()) == [{BOUGHT}, set(), set(), {BOUGHT, BASED}]
    assert [record.get("error") for record in mixed.result().json()["records"]] == [
        None,
        "the model failed on it: RuntimeError: poisoned",
        "None is not a string",
        None,
    ]
    assert metric(client, "tercet_failed_texts_total") == 2


def test_a_model_that_fails_on_everything_is_unhealthy_until_it_works(serve, monkeypatch):
    client = serve()
    with monkeypatch.context() as patch:
        patch.setattr(ScriptedBackend, "__call__", lambda *_: 1 / 0)
        response = extract(client, *[SENTENCE] * 900)
        assert client.get("/health").status_code == 503
    assert response.status_code == 500
    assert response.json()["detail"].startswith("the model fails on every text: ZeroDivisionError")
    assert client.get("/health").json() == {"status": "UP"}  # With no other request before it.
    assert triples(extract(client, SENTENCE)) == [{BOUGHT}]


def test_metrics_and_docs(serve):
    client = serve()
    extract(client, STORY, SENTENCE)
    client.get("/no-such-page")
    assert metric(client, "tercet_texts_total") == 2
    assert metric(client, "tercet_triples_total") == 3
    assert metric(client, "tercet_request_seconds_count", route="/extract", status="200") == 1
    assert metric(client, "tercet_request_seconds_count", route="other", status="404") == 1
    api = client.get("/openapi.json").json()
    assert {"200", "413", "429"} <= api["paths"]["/extract"]["post"]["responses"].keys()
    request = api["components"]["schemas"]["ExtractRequest"]
    assert "entity" in api["components"]["schemas"]["Entity"]["properties"]
    assert request["properties"]["texts"]["items"] == {"type": "string"}
    assert triples(client.post("/extract", json=request["examples"][0])) == [{BOUGHT}]


def test_the_key_guards_all_but_the_page_the_docs_and_health(serve):
    client = serve(api_key="sesame")
    for path in ("/", "/page.js", "/health", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 200
    for path in ("/extract", "/extract/", "/predict", "/setup", "/model", "/metrics"):
        assert client.post(path).status_code == client.get(path).status_code == 401
    for wrong in (b"Bearer sesam", b"Bearer ", b"sesame", b"Basic sesame!", b"Bearer \xff"):
        assert client.get("/model", headers={"Authorization": wrong.strip()}).status_code == 401
    assert client.get("/model", auth=("sesame", "wrong")).status_code == 401
    assert client.get("/model", auth=("anyone", "sesame")).status_code == 200
    client.headers["Authorization"] = "bearer sesame"
    assert triples(extract(client, SENTENCE)) == [{BOUGHT}]


def test_mistakes_are_named_before_the_model_loads(monkeypatch):
    with listen("127.0.0.1", 0) as taken, pytest.raises(TercetError, match="cannot listen on 127"):
        serve_command("no-model", port=taken.getsockname()[1])
    monkeypatch.setenv("TERCET_API_KEY", "")
    with pytest.raises(TercetError, match="TERCET_API_KEY is empty"):
        serve_command("no-model", port=0)


def test_other_machines_are_served_only_with_a_key_or_when_asked(monkeypatch):
    monkeypatch.delenv("TERCET_API_KEY", raising=False)
    monkeypatch.setattr("tercet.serving.listening.listen", lambda *_: pytest.fail("it listened"))
    for host in ("0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.invalid"):
        with pytest.raises(TercetError, match="`allow_no_key=True`"):
            serve_command("no-model", host=host)
        assert required_key(host, allow_no_key=True) is None
    for host in ("127.0.0.1", "::1", "localhost"):
        assert required_key(host, allow_no_key=False) is None
    monkeypatch.setenv("TERCET_API_KEY", "sesame\n")
    assert required_key("0.0.0.0", allow_no_key=False) == "sesame"


def test_a_loaded_model_is_served_from_a_notebooks_event_loop(monkeypatch):
    monkeypatch.delenv("TERCET_API_KEY", raising=False)
    listener = listen("127.0.0.1", 0)
    monkeypatch.setattr("tercet.serving.listening.listen", lambda *_: listener)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    def ask_and_interrupt():
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                return extract(client, SENTENCE)
        finally:
            signal.raise_signal(signal.SIGINT)

    async def cell():
        serve_command(scripted_extractor())

    with ThreadPoolExecutor() as pool:
        response = pool.submit(ask_and_interrupt)
        asyncio.run(cell())
    assert triples(response.result()) == [{BOUGHT}]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


# The command, with a model that reads a line of standard input before each batch.
COMMAND = """
import sys
from scripted import ScriptedBackend, scripted_extractor
from tercet.__main__ import main
from tercet.runtime import loading

class Backend(ScriptedBackend):
    def __call__(self, *arguments):
        print("torch" in sys.modules, flush=True)
        sys.stdin.readline()
        return super().__call__(*arguments)

loading.load = lambda *_, **__: scripted_extractor(Backend())
main()
"""


def test_sigterm_finishes_what_was_accepted_and_waits_for_no_stalled_client():
    tests = Path(__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": f"{tests}{os.pathsep}{tests.parent}"}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", COMMAND, "serve", "news", "--port", "0"]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        try:
            url, port = re.search(r"(http://127.0.0.1:(\d+))", server.stderr.readline()).groups()
            client = httpx.Client(base_url=url, timeout=60, trust_env=False)
            stalled = connect(client, raw_request(SENTENCE)[:-5])
            with stalled, client, ThreadPoolExecutor() as pool:
                running = pool.submit(extract, client, SENTENCE)
                assert server.stdout.readline() == "False\n"
                queued = pool.submit(extract, client, STORY)
                wait_until(lambda: metric(client, "tercet_queue_characters") == 200)
                server.send_signal(signal.SIGTERM)
                wait_until(lambda: refuses(int(port)))
                server.stdin.close()
                assert triples(running.result()) == [{BOUGHT}]
                assert triples(queued.result()) == [{BOUGHT, BASED}]
                assert (server.wait(20), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0
