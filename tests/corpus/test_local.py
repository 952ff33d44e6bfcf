import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest
from cores import THREE_CORES, SigningBackend, give_cores, has_ended, needs_linux, wait_until
from nbclient import NotebookClient
from scripted import ScriptedBackend, scripted_extractor
from tiny import SENTENCE
from tiny_schema import save_tiny_schema

import tercet
from tercet.core.document import Document
from tercet.core.extractor import Extractor
from tercet.corpus import chunks, local
from tercet.corpus.ordering import TASKS_AHEAD
from tercet.data.corpus import whole_files
from tercet.errors import TercetError
from tercet.runtime import cores
from tercet.runtime.pool import WORKER_BYTES, Pool
from tercet.storage.job_state import is_unfinished

pytestmark = needs_linux
TESTS = Path(__file__).parents[1]
TEXTS = [f"{SENTENCE} {'Calm. ' * (number % 7)}{number}" for number in range(40)]
ROWS = [{"text": text} for text in TEXTS]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 3)


@pytest.fixture
def backend(tmp_path):
    return SigningBackend(tmp_path)


@pytest.mark.parametrize("kind", ["trained_spn", "exported_model"])
def test_several_cores_write_the_same_bytes_as_one(kind, request, tmp_path, monkeypatch):
    model = request.getfixturevalue(kind)
    alone = tercet.predict(model, TEXTS, tmp_path / "alone").read_bytes()
    give_cores(monkeypatch)
    assert b'"acquired"' in alone
    assert tercet.predict(model, TEXTS, tmp_path / "shared").read_bytes() == alone


@pytest.mark.parametrize("form", [list, iter])
def test_a_large_job_goes_to_workers_that_end_with_it(backend, monkeypatch, caplog, form):
    texts = [*TEXTS, "POISON", None]
    expected = tercet.predict(scripted_extractor(), texts)
    give_cores(monkeypatch)
    caplog.clear()
    assert tercet.predict(scripted_extractor(backend), form(texts)) == expected
    assert caplog.text.count("Bad document") == 2
    workers = backend.processes() - {os.getpid()}
    assert len(workers) == 3
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


def test_a_schemas_remarks_count_the_texts_of_every_worker(tmp_path, monkeypatch, caplog):
    give_cores(monkeypatch)
    schema, calm = tercet.load(save_tiny_schema(tmp_path)), ["Markets were calm."] * 20
    assert tercet.predict(schema, [*calm, SENTENCE])[-1]["triples"]
    assert "Nothing of the type" not in caplog.text
    tercet.predict(schema, calm)
    assert re.search("Nothing of the type ORG .* in 20 sentences", caplog.text)


def test_what_one_worker_counts_reaches_the_others(monkeypatch):
    def documents(self, texts, options):
        self.counts["alarms"] += TEXTS[0] in texts
        return [Document(str(self.counts["alarms"])) for _ in texts]

    give_cores(monkeypatch)
    monkeypatch.setattr(Extractor, "documents", documents)
    records = tercet.predict(scripted_extractor(), TEXTS + TEXTS[1:] * 2)
    # Only chunks that were sent before the first one's result came back can have missed it.
    assert {record["text"] for record in records[3 * (1 + 3 * TASKS_AHEAD) :]} == {"1"}


def test_a_small_job_starts_no_process(monkeypatch):
    give_cores(monkeypatch)
    monkeypatch.setattr("os.fork", lambda: pytest.fail("it forked"))
    assert len(tercet.predict(scripted_extractor(), TEXTS[:6])) == 6
    assert len(tercet.predict(scripted_extractor(), TESTS.parent / "docs/example/news.html")) == 1


def test_a_streams_first_records_do_not_wait_for_later_ones(tmp_path, monkeypatch):
    def stream():
        yield from ROWS[:3]
        assert output.read_text().count("\n") == 3
        yield from ROWS[3:]

    give_cores(monkeypatch)
    tercet.predict(scripted_extractor(), stream(), output := tmp_path / "out.jsonl")


@pytest.mark.parametrize("count", [200, 4000])
def test_what_comes_before_a_fault_in_the_input_is_written(tmp_path, monkeypatch, count):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 100)
    lines = "".join(json.dumps({"text": f"{SENTENCE} {n:400}"}) + "\n" for n in range(count))
    (torn := tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-12])
    for name in ("alone", "shared"):
        with pytest.raises(TercetError, match=r"corpus\.jsonl\.gz"):
            tercet.predict(scripted_extractor(), torn, tmp_path / name)
        give_cores(monkeypatch)
    assert (tmp_path / "shared").read_bytes() == (tmp_path / "alone").read_bytes() != b""


def test_a_workers_error_stops_the_job(monkeypatch):
    give_cores(monkeypatch)
    monkeypatch.setattr(ScriptedBackend, "__call__", lambda *_: 1 / 0)
    with pytest.raises(TercetError, match="fails on every text: ZeroDivisionError"):
        tercet.predict(scripted_extractor(), TEXTS)


def test_a_job_that_lost_a_worker_says_so_and_goes_on_later(backend, tmp_path, monkeypatch):
    give_cores(monkeypatch)
    backend.hold.touch()
    job = scripted_extractor(backend), TEXTS, tmp_path / "out.jsonl"
    with ThreadPoolExecutor() as threads:
        running = threads.submit(tercet.predict, *job)
        wait_until(lambda: len(backend.processes()) == 3)
        os.kill(max(backend.processes()), signal.SIGKILL)
        backend.hold.unlink()
        with pytest.raises(TercetError, match=r"a worker process ended.*OMP_NUM_THREADS"):
            running.result()
    assert [json.loads(line)["text"] for line in tercet.predict(*job).open()] == TEXTS


@pytest.mark.parametrize("device", ["cpu", "cuda:0"])
def test_workers_read_a_folders_documents(backend, tmp_path, monkeypatch, caplog, device):
    def read_document(file, longest):
        whole_files.logger.warning("%s was read by %d", file.path.name, os.getpid())
        return read(file, longest)

    folder = shutil.copytree(TESTS.parent / "docs" / "example", tmp_path / "folder")
    (folder / "damaged.pdf").write_text("x")
    for number, text in enumerate(TEXTS[:20]):
        (folder / f"{number}.txt").write_text(text)
    expected, read = tercet.predict(scripted_extractor(), folder), whole_files.read_document
    give_cores(monkeypatch)
    monkeypatch.setattr(local, "SECONDS_OF_READING", 0)
    monkeypatch.setattr(whole_files, "read_document", read_document)
    backend.device = device
    assert tercet.predict(scripted_extractor(backend), folder) == expected
    readers = [record.getMessage() for record in caplog.records if "was read by" in record.msg]
    assert len(readers) == 4
    assert not any(message.endswith(f" {os.getpid()}") for message in readers)
    assert (backend.processes() == {os.getpid()}) == (device != "cpu")


def test_the_next_chunk_is_read_while_a_gpu_works(backend, monkeypatch):
    def stream():
        yield from ROWS[:4]
        backend.hold.unlink()

    give_cores(monkeypatch)
    backend.device = "cuda:0"
    backend.hold.touch()
    records = tercet.predict(scripted_extractor(backend), stream())
    assert [record["text"] for record in records] == TEXTS[:4]


def _threads(extractor):
    return extractor.backend.session.get_session_options().intra_op_num_threads


def test_a_workers_export_has_one_thread_and_outlives_its_files(
    exported_model, tmp_path, monkeypatch
):
    give_cores(monkeypatch)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2))
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.delenv("OMP_NUM_THREADS")
    extractor = tercet.load(folder := shutil.copytree(exported_model, tmp_path / "model"))
    with Pool(extractor) as pool:
        assert (_threads(extractor), pool.submit(_threads).result()) == (2, 1)
    assert "OMP_NUM_THREADS" not in os.environ
    expected = tercet.predict(extractor, TEXTS)
    shutil.rmtree(folder)
    assert tercet.predict(extractor, TEXTS) == expected


def test_workers_keep_no_pipe_open(monkeypatch):
    give_cores(monkeypatch)
    reading, writing = os.pipe()
    with Pool(scripted_extractor()) as pool, os.fdopen(reading) as pipe:
        pool.start()
        os.close(writing)
        (reader := threading.Thread(target=pipe.read)).start()
        reader.join(60)
        assert not reader.is_alive()


def test_the_pool_keeps_to_the_cores_and_memory_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert Pool(scripted_extractor()).size == 3
    monkeypatch.delenv("OMP_NUM_THREADS")
    (tmp_path / "cpu.max").write_text("400000 100000\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert Pool(scripted_extractor()).size == 4
    (tmp_path / "memory.max").write_text("1\n")
    assert Pool(scripted_extractor()).size == 1
    (tmp_path / "memory.max").write_text(f"{5 * WORKER_BYTES // 2 - cores.spare_memory()}\n")
    assert Pool(scripted_extractor()).size == 2


def test_a_notebook_shares_a_job_too(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{TESTS}:{TESTS.parent}")
    source = f"""{THREE_CORES}
import cores, scripted, tercet
model = scripted.scripted_extractor(cores.SigningBackend({str(tmp_path)!r}))
sum(len(record["triples"]) for record in tercet.predict(model, [{SENTENCE!r}] * 2000))
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(notebook, timeout=120).execute()
    assert notebook.cells[0].outputs[-1].data["text/plain"] == "2000"
    assert len(backend.processes()) == 3


# As a user's script may be: with no guard on `__main__`.
SCRIPT = f"""
{THREE_CORES}
import sys
from cores import SigningBackend
from scripted import scripted_extractor
from tercet.__main__ import main
from tercet.runtime import loading

print("started", flush=True)
loading.load = lambda *_, **__: scripted_extractor(SigningBackend("."))
main()
"""


@pytest.mark.parametrize(
    ("stop", "send", "status"),
    [
        (signal.SIGINT, os.killpg, 130),
        (signal.SIGTERM, os.killpg, -signal.SIGTERM),
        (signal.SIGKILL, os.kill, -signal.SIGKILL),
    ],
)
def test_a_stopped_command_leaves_no_worker_and_goes_on(
    backend, tmp_path, monkeypatch, stop, send, status
):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 512)
    (tmp_path / "script.py").write_text(SCRIPT)
    (corpus := tmp_path / "in.jsonl").write_text((json.dumps({"text": SENTENCE}) + "\n") * 3000)
    alone = tercet.predict(scripted_extractor(), corpus, tmp_path / "alone").read_bytes()
    # Its state says that one chunk is done.
    (output := tmp_path / "out").write_bytes(alone[: len(alone) // 5])
    shutil.copy(tmp_path / "alone.state", tmp_path / "out.state")

    command = [sys.executable, "script.py", "predict", "news", corpus, "--output", output]
    settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": f"{TESTS}:{TESTS.parent}"}}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    backend.hold.touch()
    with subprocess.Popen(command, start_new_session=True, **settings, **pipes) as job:
        wait_until(lambda: len(backend.processes()) == 3)
        send(job.pid, stop)
        printed, said = job.communicate(timeout=30)
    assert (job.returncode, printed, "Traceback" in said) == (status, "started\n", False)
    wait_until(lambda: all(map(has_ended, backend.processes())))

    backend.hold.unlink()
    subprocess.run(command, check=True, **settings, **pipes)
    assert (output.read_bytes(), is_unfinished(output)) == (alone, False)
