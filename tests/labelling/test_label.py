"""`tercet label`, against an endpoint that a test scripts."""

import json
import signal
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from loopback_llm import completion, loopback_llm, refusal, truthful
from tiny import quick_settings

import tercet
from tercet.data import read_annotations
from tercet.labelling.endpoint import ATTEMPTS, KEY_VARIABLE, Endpoint, TextError
from tercet.labelling.labeller import FAILURES_TO_STOP, HARMLESS_TEXT

TEXTS = ["📈 Norvane bought Teltrix.", "Markets were calm.", "Orbis bought Norvane."]
MANY = [f"Firm{n} bought Orbis." for n in range(60)]
KEY = "sk-test-4f9a1c77"
OUTPUT = Path("out.jsonl")


@pytest.fixture
def llm(monkeypatch):
    monkeypatch.setattr("tercet.labelling.endpoint.FIRST_WAIT", 0.001)
    with loopback_llm() as llm:
        yield llm


def command(llm, texts):
    Path("corpus.txt").write_text("\n".join(texts), encoding="utf-8")
    return f"label corpus.txt --schema schema.yaml --endpoint {llm.url} --llm m --output {OUTPUT}"


@pytest.fixture
def label(run, llm):
    return lambda options="", texts=TEXTS: run(f"{command(llm, texts)} {options}")


def written():
    return [document.text for document in read_annotations(OUTPUT).documents]


def in_turn(*replies):
    """These replies, and then true ones."""
    left = list(replies)
    return lambda text: left.pop(0) if left else truthful(text)


def only_for(wanted, reply):
    return lambda text: reply if text == wanted else truthful(text)


def test_the_records_are_marked_and_train_a_model(label, llm, tiny_encoder):
    code, said = label()
    assert code == 0
    assert "3 texts with 2 triples; 1 without a triple" in said
    assert "300 in prompts, 21 in answers" in said
    first = json.loads(OUTPUT.read_bytes().splitlines()[0])
    assert (first["id"], first["fields"]) == (1, {"model_labelled": "m"})
    assert first["triples"][0]["subject"] == {
        "text": "Norvane",
        "start": 2,
        "end": 9,
        "type": "ORG",
    }
    assert written() == TEXTS

    request = llm.requests[0]
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "m")
    assert "Authorization" not in request.headers
    form = request.body["response_format"]["json_schema"]["schema"]["properties"]["triples"]
    assert form["items"]["properties"]["relation"]["enum"] == ["acquired", "based_in"]
    assert "has its seat" in request.body["messages"][0]["content"]

    model = tercet.train(OUTPUT, "model", validation=OUTPUT, **quick_settings(tiny_encoder))
    assert model.model.config.relations == ["acquired"]


def test_no_text_is_asked_twice(label, llm):
    assert label("--limit 2")[0] == 0
    assert written() == TEXTS[:2]
    grown = ["Orbis bought Teltrix."] * 2 + TEXTS[::-1]
    code, said = label("--option max_completion_tokens=9000", grown)
    assert (code, written()) == (0, grown)
    assert sorted(llm.texts) == sorted(set(grown))
    assert "not asked again: 3" in said
    assert "200 in prompts, 14 in answers (with earlier runs, 400 and 28)" in said
    assert "max_tokens" not in llm.requests[-1].body
    assert llm.requests[-1].body["max_completion_tokens"] == 9000


def test_another_endpoint_or_option_is_asked_afresh(label, llm):
    options = "--option temperature=null --option reasoning_effort=low"
    for each in ["", f"--endpoint {llm.url}/other", options] * 2:
        assert label(each)[0] == 0
    assert sorted(llm.texts) == sorted(TEXTS * 3)
    assert "temperature" not in llm.requests[-1].body
    assert llm.requests[-1].body["reasoning_effort"] == "low"


def test_the_function_takes_texts_in_memory_and_keeps_their_answers(run, llm):
    settings = {"schema": "schema.yaml", "endpoint": llm.url, "llm": "m"}
    documents = tercet.label(TEXTS, **settings)
    assert [len(document.triples) for document in documents] == [1, 0, 1]
    assert tercet.label(documents, **settings) == documents
    assert len(llm.requests) == len(TEXTS)
    rows = ({"body": text} for text in TEXTS)
    tally = tercet.label(rows, output=OUTPUT, text_field="body", **settings)
    assert (tally.written, list(read_annotations(tally).documents)) == (3, documents)
    with pytest.raises(tercet.TercetError, match=r"3 texts .* `overwrite=True`"):
        tercet.label(iter(MANY[:2]), output=OUTPUT, **settings)


@pytest.mark.parametrize("size", [5, 60])
def test_a_worse_output_does_not_replace_a_complete_one(label, llm, size):
    label(texts=MANY[:size])
    complete = OUTPUT.read_bytes()
    llm.reply = lambda text: truthful(text) if text in MANY[:2] else refusal(400, "no credit")
    assert label("--llm other", MANY[:size])[0] == 1
    assert OUTPUT.read_bytes() == complete
    llm.reply = lambda text: completion(
        [("Kelvika", "acquired", "Orbis")] if "Firm0" in text else []
    )
    assert "labels for 1 text that" in label("--llm other2", MANY[:size])[1]
    assert OUTPUT.read_bytes() == complete


def test_another_corpus_or_a_lower_limit_is_refused_before_any_request(label, llm):
    label()
    for code, said in (label(texts=MANY), label("--limit 1")):
        assert (code, written(), len(llm.texts)) == (1, TEXTS, len(TEXTS))
        assert "--overwrite" in said
    assert (label("--overwrite", MANY)[0], written()) == (0, MANY)


def test_a_key_goes_to_another_machine_only_encrypted_or_when_asked(monkeypatch):
    """Making a client sends nothing."""
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    for host in ("llm.invalid", "192.0.2.1", "localhost.invalid"):
        with pytest.raises(tercet.TercetError, match="`allow_unencrypted_key=True`"):
            Endpoint(f"http://{host}/v1", "m", {}, 1)
    for url in ("https://llm.invalid/v1", "http://localhost/v1", "http://[::1]/v1"):
        Endpoint(url, "m", {}, 1).close()
    Endpoint("http://llm.invalid/v1", "m", {}, 1, allow_unencrypted_key=True).close()
    monkeypatch.delenv(KEY_VARIABLE)
    Endpoint("http://llm.invalid/v1", "m", {}, 1).close()


def test_another_schema_or_model_is_asked_afresh(label, llm):
    label()
    label("--llm other")
    schema = Path("schema.yaml")
    schema.write_text(schema.read_text().replace("its seat", "its head office"))
    label()
    assert sorted(llm.texts) == sorted(TEXTS * 3)


def test_requests_overlap_and_the_output_keeps_its_order(label, llm):
    together = threading.Barrier(3, timeout=20)

    def reply(text):
        together.wait()
        return truthful(text)

    llm.reply = reply
    assert label("--concurrency 3", MANY)[0] == 0
    assert written() == MANY


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion('{"triples": []}', "length"), "cut off"),
        (completion('{"triples": []}', "content_filter"), "no answer"),
        (completion(None), "no answer"),
        (completion("There are none."), "not JSON of the form"),
        (completion("{}"), "not JSON of the form"),
        ((200, {}, b"<html>Welcome</html>"), "no chat completion"),
        ((200, {}, {"choices": []}), "no chat completion"),
        ((200, {}, b" " * 10_000_001), "response is over"),
        (refusal(400, "context exceeded"), "HTTP 400: context exceeded"),
        (refusal(403, "input flagged"), "HTTP 403: input flagged"),
        (refusal(500), "HTTP 500"),
    ],
)
def test_a_failed_text_is_no_negative_and_is_tried_again(label, llm, reply, cause):
    llm.reply = only_for(TEXTS[0], reply)
    code, said = label()
    assert (code, written()) == (3, TEXTS[1:])
    assert "corpus.txt, line 1" in said
    assert cause in said
    llm.reply, llm.texts = truthful, []
    assert label()[0] == 0
    assert (llm.texts, written()) == (TEXTS[:1], TEXTS)


def test_a_text_that_loses_every_triple_is_no_negative(label, llm):
    good, bad = ("Orbis", "acquired", "Norvane"), ("Orbis", "acquired", "Kelvika")
    llm.reply = lambda text: completion([good, bad] if "calm" not in text else [])
    for _ in range(2):
        code, said = label()
        assert (code, written(), len(llm.texts)) == (0, TEXTS[1:], 3)
        assert "not in the text: 3" in said
        assert "all their triples were dropped: 1" in said


def test_an_unreadable_document_is_left_out(run, llm):
    line = command(llm, TEXTS)
    Path("corpus.txt").write_bytes(b"Orbis bought Norvane.\ncaf\xe9 bought Orbis.\n")
    code, said = run(line)
    assert (code, written(), llm.texts) == (3, TEXTS[2:], TEXTS[2:])
    assert "--encoding" in said


def test_a_long_document_becomes_passages(label):
    text = " ".join(MANY)
    assert label("--max-characters 200", [text])[0] == 0
    documents = read_annotations(OUTPUT).documents
    assert sum(len(document.triples) for document in documents) == len(MANY)
    for document in documents:
        start, end = map(int, document.id.removeprefix("1:").split("-"))
        assert text[start:end] == document.text
        assert end - start <= 200


@pytest.mark.parametrize(
    "fault",
    [
        *(refusal(429), refusal(503), refusal(500), None),
        (200, {}, {"error": {"code": 502, "message": "provider down"}}),
        (200, {}, {"error": "overloaded"}),
        completion('{"triples": []}', "error"),
    ],
)
def test_a_passing_fault_is_ridden_out(label, llm, fault):
    llm.reply = in_turn(*[fault] * (ATTEMPTS - 1))
    assert label("--concurrency 1")[0] == 0
    assert written() == TEXTS


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_back_every_thread(label, llm, as_date):
    together, until = threading.Barrier(2, timeout=20), []

    def reply(text):
        if text in MANY[:2] and llm.texts.count(text) == 1:
            together.wait()
            if text == MANY[0]:
                until.append(int(time.time()) + 2 if as_date else time.time() + 1)
                return refusal(429, Retry_After=formatdate(until[0], usegmt=True) if as_date else 1)
            time.sleep(0.7)
        return truthful(text)

    llm.reply = reply
    assert label("--concurrency 2", MANY[:5])[0] == 0
    assert len(llm.requests) == 6
    assert min(request.time for request in llm.requests[2:]) >= until[0] - 0.01


def test_a_rate_limit_that_lets_others_through_is_waited_out(label, llm, monkeypatch):
    monkeypatch.setattr("tercet.labelling.endpoint.ATTEMPTS", 2)
    monkeypatch.setattr("tercet.labelling.endpoint.time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(Endpoint, "_wait", lambda *_: None)
    llm.reply = in_turn(truthful(TEXTS[0]), *[refusal(429)] * 5)
    assert (label("--concurrency 1")[0], written()) == (0, TEXTS)


def test_a_slow_answer_fails_only_its_text(label, llm, monkeypatch):
    monkeypatch.setattr("tercet.labelling.endpoint.ATTEMPTS", 1)
    label(texts=TEXTS[1:])
    over = threading.Event()
    llm.reply = lambda text: over.wait(20) and None
    code, said = label("--timeout 0.2")
    over.set()
    assert (code, written()) == (3, TEXTS[1:])
    assert "--timeout" in said


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (refusal(401), f"Set {KEY_VARIABLE}"),
        (refusal(404, "no such model"), "no such model. Check --endpoint"),
        (refusal(429, "quota spent"), "keeps answering HTTP 429: quota spent"),
        (refusal(429, Retry_After=86400), "86,400 seconds"),
        (refusal(500), f"{FAILURES_TO_STOP} texts in a row"),
        (refusal(400, "credit balance is too low"), "the last with: HTTP 400: credit balance"),
        (refusal(403, "key revoked"), "the last with: HTTP 403: key revoked"),
        ((200, {}, {"error": {"code": 402, "message": "no credit"}}), "HTTP 402: no credit"),
        (None, "cannot reach"),
    ],
)
def test_a_lasting_fault_stops_the_job_and_loses_no_answer(label, llm, fault, cause):
    llm.reply = lambda text: truthful(text) if text in MANY[:5] else fault
    code, said = label("--concurrency 1", MANY)
    assert code == 1
    assert cause in said.splitlines()[-1]
    assert "500 in prompts" in said
    assert not OUTPUT.exists()
    llm.reply, llm.texts = truthful, []
    assert label(texts=MANY)[0] == 0
    assert sorted(llm.texts) == sorted(MANY[5:])


def test_refusals_stop_the_job_only_if_a_harmless_text_fails_too(label, llm):
    llm.reply = lambda text: refusal(400, "unknown field response_format")
    code, said = label(texts=MANY)
    assert code == 1
    assert said.endswith("in a row failed, the last with: HTTP 400: unknown field response_format")
    assert "no text was labelled" in label()[1]
    llm.reply = lambda text: refusal(403) if text in MANY[:-1] else truthful(text)
    assert label(texts=MANY)[0] == 3
    assert written() == MANY[-1:]


def test_useless_answers_from_the_start_are_not_paid_for_to_the_end(label, llm):
    llm.reply = lambda text: completion([], "stop" if text == HARMLESS_TEXT else "length")
    code, said = label("--concurrency 1", MANY)
    assert (code, len(llm.texts) < len(MANY)) == (1, True)
    assert "raise max_tokens with --option" in said.splitlines()[-1]


def test_silence_after_a_first_space_does_not_start_the_timeout_anew(llm, monkeypatch):
    monkeypatch.setattr("tercet.labelling.endpoint.ATTEMPTS", 1)
    over, waited_out = threading.Event(), []

    def body():
        yield b" "
        waited_out.append(not over.wait(20))

    llm.reply = lambda text: (200, {}, body())
    endpoint = Endpoint(llm.url, "tiny", {}, timeout=0.5)
    endpoint._client.timeout = None  # So only the deadline can end the wait.
    with pytest.raises(TextError, match="no answer in time"):
        endpoint.ask({"messages": [{"content": "Norvane won."}]})
    assert not waited_out
    over.set()


def test_spaces_now_and_then_do_not_outlast_the_timeout(label, llm, monkeypatch):
    monkeypatch.setattr("tercet.labelling.endpoint.ATTEMPTS", 1)
    label(texts=TEXTS[1:])
    llm.reply = lambda text: (200, {}, (time.sleep(0.02) or b" " for _ in count()))
    code, said = label("--timeout 0.3")
    assert (code, written()) == (3, TEXTS[1:])
    assert "no answer in time" in said


def test_the_key_goes_in_the_header_and_nowhere_else(label, llm, monkeypatch, tmp_path):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    llm.reply = in_turn(
        completion([(KEY, KEY, KEY), ("Norvane", "acquired", "Teltrix", KEY, KEY)]),
        refusal(400, f"{'x' * 290} {KEY}"),
        (200, {}, KEY.encode()),
        refusal(401, f"Incorrect key: {KEY}\x1b[2J"),
    )
    said = "".join(label("--concurrency 1")[1] for _ in range(2))
    assert llm.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "Incorrect key: [key]" in said
    assert KEY[:7] not in said
    assert "\x1b" not in said
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())

    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nmore")
    code, said = label()
    assert code == 1
    assert KEY not in said


def test_neither_a_redirect_nor_a_proxy_gets_a_local_request(label, llm, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with loopback_llm() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        llm.reply = lambda text: refusal(307, Location=f"{other.url}/chat/completions")
        code, said = label()
    assert (code, other.requests) == (1, [])
    assert f"redirects to {other.url}" in said


def test_tokens_that_are_not_counted_are_not_called_none(label, llm):
    llm.reply = lambda text: completion([], usage=False)
    assert "the endpoint did not count" in label()[1]


def test_only_its_own_files_are_replaced(label, llm):
    Path("out.jsonl.answers").write_text("mine")
    assert "will not replace out.jsonl.answers" in label("--overwrite")[1]
    Path("out.jsonl.answers").unlink()
    label()
    OUTPUT.write_bytes(corrected := OUTPUT.read_bytes().replace(b"acquired", b"based_in"))
    assert "--overwrite" in label()[1]
    assert OUTPUT.read_bytes() == corrected
    assert label("--overwrite")[0] == 0
    assert len(llm.texts) == len(TEXTS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--output corpus.txt --overwrite", "part of the input"),
        ("--output schema.yaml --overwrite", "is an input"),
        ("--schema absent.yaml", "absent.yaml"),
        ("--endpoint {bare}", "must be an address"),
        ("--endpoint http://me:secret@{bare}", "no name or password"),
        ("--option temperature", "NAME=VALUE"),
        ("--option stream=true", "cannot set stream"),
    ],
)
def test_mistakes_are_refused_before_any_request(label, llm, options, cause):
    code, said = label(options.format(bare=llm.url.removeprefix("http://")))
    assert (code, llm.requests) == (1, [])
    assert cause in said
    assert "secret" not in said


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_process_goes_on_where_it_was_and_needs_no_torch(run, llm, stop):
    reached, released = threading.Event(), threading.Event()

    def reply(text):
        if text == MANY[10]:
            reached.set()
            released.wait(60)
        return truthful(text)

    llm.reply = reply
    line = f"{command(llm, MANY)} --concurrency 1"
    Path("torch.py").write_text("raise SystemExit('torch was imported')")
    program = [sys.executable, "-m", "tercet"]
    with subprocess.Popen([*program, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(60)
        assert "another job" in run(line)[1]
        process.send_signal(stop)
        # On a slow machine, a line of progress comes first.
        message = next((said for said in process.stderr if not said.startswith("So far")), "")
        assert ("Waiting for the answers" in message) == (stop == signal.SIGINT)
        released.set()
        assert "Traceback" not in process.stderr.read()
    assert run(line)[0] == 0
    assert written() == MANY
    # Only a kill loses the answer that was under way.
    assert len(llm.texts) == len(MANY) + (stop == signal.SIGKILL)
