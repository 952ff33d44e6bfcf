import errno
import gzip
import io
import json
import logging
import os
import tracemalloc
from functools import partial
from pathlib import Path

import pytest

from tercet.corpus import chunks
from tercet.corpus.job import run_job
from tercet.corpus.journal import Totals
from tercet.data import iter_records
from tercet.data.corpus import open_corpus
from tercet.errors import TercetError
from tercet.storage.job_state import is_unfinished, state_path

SETTINGS = {"model": "one", "--threshold": 0.5}


class Killed(BaseException):
    pass


class Extractor:
    """As with a real model, a text's score depends on the texts that came with it."""

    def __init__(self, dies_at=None):
        self.seen, self.dies_at = [], dies_at

    def __call__(self, texts):
        if self.dies_at in texts:
            raise Killed
        if "poison" in texts:
            raise IndexError("out of range")
        self.seen += texts
        score = sum(map(len, texts)) / 1000
        return [{"text": text, "entities": [], "triples": [{"score": score}]} for text in texts]


def run(source, output, extract=None, settings=SETTINGS, characters=10**6, **options):
    extract = extract or Extractor()

    def predict(pending, _):
        return ((chunk, chunks.predict_chunk(extract, chunk)) for chunk in pending)

    corpus = open_corpus(source)
    return run_job(
        corpus, predict, output, settings=settings, chunk_characters=characters, **options
    )


def write(path, texts):
    records = ({"id": f"d{number}", "text": text} for number, text in enumerate(texts))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


TEXTS = ["é" * number for number in range(1, 9)]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 3)
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "corpus.jsonl", TEXTS)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def unbroken(source, tmp_path):
    run(source, tmp_path / "unbroken.jsonl")
    return (tmp_path / "unbroken.jsonl").read_bytes()


@pytest.fixture
def stopped(source, output):
    with pytest.raises(Killed):
        run(source, output, Extractor(dies_at=TEXTS[7]))
    return output


def test_every_document_is_written_once_in_order_with_its_id(source, output, caplog):
    caplog.set_level(logging.INFO, "tercet")
    assert run(source, output) == Totals(documents=8, triples=8, failed=0)
    assert [(each["id"], each["text"]) for each in records(output)] == [
        (f"d{number}", text) for number, text in enumerate(TEXTS)
    ]
    assert "8 documents, 8 triples, 0 bad" in caplog.text


def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log(source, monkeypatch, capsys, caplog):
    caplog.set_level(logging.INFO, "tercet")
    monkeypatch.setattr("tercet.corpus.job.SECONDS_BETWEEN_REPORTS", 0)
    run(source, len)
    assert "So far 6 documents" in caplog.text
    assert "\r" not in capsys.readouterr().err

    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    run(source, len)
    assert "6/8" in capsys.readouterr().err


def test_without_a_file_the_same_records_are_streamed(source, unbroken):
    run(source, (lines := []).extend)
    assert b"".join(lines) == unbroken


def test_an_empty_corpus_gives_an_empty_file_and_a_warning(tmp_path, output, caplog):
    assert run(write(tmp_path / "empty.jsonl", []), output) == Totals()
    assert output.read_bytes() == b""
    assert "no documents" in caplog.text


def test_a_restart_predicts_only_what_is_left(source, stopped, unbroken):
    assert is_unfinished(stopped)
    assert run(source, stopped, extract := Extractor()).documents == 8
    assert extract.seen == TEXTS[6:]
    assert stopped.read_bytes() == unbroken
    assert not is_unfinished(stopped)

    assert run(source, stopped, extract := Extractor()).documents == 8
    assert (extract.seen, stopped.read_bytes()) == ([], unbroken)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_a_kill_after_any_byte_of_either_file_is_made_good(source, tmp_path, monkeypatch, name):
    output = tmp_path / name
    state, synced = state_path(output), []
    monkeypatch.setattr("os.fsync", lambda _: synced.append([state.stat(), output.stat()]))
    run(source, output)
    monkeypatch.setattr("os.fsync", lambda _: None)
    whole = [state.read_bytes(), output.read_bytes()]

    sizes, moments = [0, 0], [(0, 0)]
    for stats in synced:
        for index, stat in enumerate(stats):
            while sizes[index] < stat.st_size:
                sizes[index] += 1
                moments.append(tuple(sizes))
    assert len(moments) == 1 + sum(map(len, whole))

    for state_size, output_size in moments:
        state.write_bytes(whole[0][:state_size])
        output.write_bytes(whole[1][:output_size])
        assert run(source, output).documents == 8
        assert [state.read_bytes(), output.read_bytes()] == whole


@pytest.mark.parametrize("size", [0, 100, -1])
def test_an_output_that_was_cut_short_is_completed(source, output, unbroken, size):
    run(source, output)
    output.write_bytes(unbroken[:size])
    run(source, output)
    assert output.read_bytes() == unbroken


def test_the_same_documents_continue_from_a_pipe(source, stopped, unbroken, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(source.read_bytes())))
    run("-", stopped, extract := Extractor())
    assert (extract.seen, stopped.read_bytes()) == (TEXTS[6:], unbroken)


def change(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


REFUSALS = {
    "another input: documents 4 to 6": lambda source, _: change(source, b"d4", b"x4"),
    "another input: documents 1 to 3": lambda source, _: write(source, TEXTS[:2]),
    "has no out.jsonl.state": lambda _, output: state_path(output).unlink(),
    "changed at line 2": lambda _, output: change(output, b"d1", b"x1"),
    "changed at line 1": lambda _, output: output.write_text("my notes"),
    "ended at line 6": lambda _, output: output.write_bytes(output.read_bytes() + b"{}\n"),
    "is damaged": lambda _, output: change(state_path(output), b"checksums", b"?"),
    "version 2": lambda _, output: change(state_path(output), b'"version":1', b'"version":2'),
    "another model": lambda _, output: change(state_path(output), b'"one"', b'"two"'),
    "another `threshold`": lambda _, output: change(state_path(output), b"0.5", b"0.7"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_foreign_output_is_refused_untouched_unless_overwritten(
    source, stopped, tmp_path, message
):
    REFUSALS[message](source, stopped)
    before = stopped.read_bytes()
    with pytest.raises(TercetError, match=f"{message}.*`overwrite=True`"):
        run(source, stopped)
    assert stopped.read_bytes() == before

    run(source, stopped, overwrite=True)
    run(source, tmp_path / "fresh.jsonl")
    assert stopped.read_bytes() == (tmp_path / "fresh.jsonl").read_bytes()


@pytest.mark.parametrize("count", [5, 6])
def test_a_finished_output_is_not_continued_with_a_longer_input(source, output, count):
    run(write(source, TEXTS[:count]), output)
    with pytest.raises(TercetError, match="another input"):
        run(write(source, TEXTS), output)


def test_a_command_with_overwrite_still_continues_its_own_output(source, stopped):
    run(source, stopped, extract := Extractor(), overwrite=True)
    assert extract.seen == TEXTS[6:]


def test_overwrite_keeps_the_old_file_until_there_are_results(source, output):
    output.write_text("old")
    source.write_text('{"body": "x"}')
    with pytest.raises(TercetError, match=r"text.field"):
        run(source, output, overwrite=True)
    assert output.read_text() == "old"


def test_the_input_is_never_the_output(source, tmp_path):
    (tmp_path / "link.jsonl").symlink_to(source)
    for corpus, name in ((source, "link.jsonl"), (tmp_path, "out.txt")):
        with pytest.raises(TercetError, match="part of the input"):
            run(corpus, tmp_path / name, overwrite=True)


@pytest.mark.parametrize("name", [".", "/dev/null"])
def test_the_output_must_be_a_regular_file(source, name):
    with pytest.raises(TercetError, match="not a regular file"):
        run(source, Path(name))


def test_a_damaged_input_is_named_and_leaves_no_files(tmp_path, output, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    (damaged := tmp_path / "corpus.parquet").write_text("x")
    with pytest.raises(TercetError, match=r"corpus\.parquet: "):
        run(damaged, output)
    assert list(tmp_path.iterdir()) == [damaged]


def test_two_jobs_cannot_write_one_file(source, output):
    with pytest.raises(TercetError, match="another job is writing"):
        run(source, output, lambda _: run(source, output))


def test_bad_documents_are_logged_by_id_and_keep_their_place(source, output, caplog):
    write(source, ["a", "poison", "b", None, "c"])
    assert run(source, output) == Totals(documents=5, triples=3, failed=2)
    assert [each["text"] for each in records(output)] == ["a", "", "b", "", "c"]
    assert records(output)[1] == {
        "id": "d1",
        "text": "",
        "entities": [],
        "triples": [],
        "error": "the model failed on it: IndexError: out of range",
    }
    assert f"id 'd3' ({source}, line 4): no value in the text field" in caplog.text
    assert run(source, output).failed == 2


def test_a_model_that_fails_on_everything_stops_the_job(source, output):
    with pytest.raises(TercetError, match="fails on every text: ZeroDivisionError"):
        run(source, output, lambda _: 1 / 0)
    assert not output.exists()


def test_an_id_that_utf8_cannot_hold_is_escaped(source, output):
    source.write_text('{"id": "\\ud83d", "text": "a"}')
    run(source, output)
    assert records(output)[0]["id"] == "\ud83d"


def test_a_slow_model_saves_its_place_after_fewer_characters(source, output):
    with pytest.raises(Killed):
        run(source, output, Extractor(dies_at=TEXTS[5]), characters=4)
    run(source, output, extract := Extractor())  # Chunks of another size go on from there.
    assert extract.seen == TEXTS[5:]
    assert [each["text"] for each in records(output)] == TEXTS


def test_memory_does_not_grow_with_the_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 100)

    def peak(count):
        source = write(tmp_path / f"{count}.json", ["x" * 1000] * count)
        tracemalloc.start()
        for _ in ("first run", "restart"):
            run(source, tmp_path / f"{count}.out", lambda texts: Extractor()(texts))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(3000) < 1.2 * peak(300)


@pytest.mark.parametrize("count", [0, 8])
def test_an_output_named_gz_is_gzipped(source, output, tmp_path, count):
    zipped = tmp_path / "out.jsonl.gz"
    run(write(source, TEXTS[:count]), output)
    for _ in ("first run", "rerun"):
        assert run(source, zipped).documents == count
        assert zipped.read_bytes()[:2] == b"\x1f\x8b"
        assert gzip.decompress(zipped.read_bytes()) == output.read_bytes()


def test_a_gzipped_output_that_was_changed_is_refused(source, tmp_path):
    run(source, zipped := tmp_path / "out.jsonl.gz")
    zipped.write_bytes(gzip.compress(gzip.decompress(zipped.read_bytes()).replace(b"d1", b"x1")))
    with pytest.raises(TercetError, match="changed at line 2"):
        run(source, zipped)


def test_plain_text_that_was_begun_under_a_gz_name_is_finished_so(source, stopped, unbroken):
    misnamed = stopped.rename(f"{stopped}.gz")
    state_path(stopped).rename(state_path(misnamed))
    run(source, misnamed, extract := Extractor())
    assert (extract.seen, misnamed.read_bytes()) == (TEXTS[6:], unbroken)


def test_a_job_goes_on_when_a_bad_documents_cause_is_worded_otherwise(source, output, monkeypatch):
    source.write_text("{cut\n" + source.read_text())
    with pytest.raises(Killed):
        run(source, output, Extractor(dies_at=TEXTS[7]))
    source.write_text(source.read_text().replace("{cut", '{"cut": otherwise'))
    assert run(source, output, extract := Extractor()).failed == 1
    assert extract.seen == TEXTS[5:]


def test_a_job_that_read_only_a_folders_text_files_goes_on_so(tmp_path, output, caplog):
    (folder := tmp_path / "corpus").mkdir()
    for number, text in enumerate(TEXTS):
        (folder / f"{number}.txt").write_text(text)
    with pytest.raises(Killed):
        run(folder, output, Extractor(dies_at=TEXTS[7]))
    change(state_path(output), b'"reads_documents"', b'"unknown"')
    (folder / "0.pdf").write_text("x")

    run(folder, output, extract := Extractor())
    assert (extract.seen, "1 .pdf" in caplog.text) == (TEXTS[6:], True)
    assert run(folder, output, overwrite=True).documents == 9


@pytest.mark.parametrize("moved", ["out.jsonl", "out.jsonl.state"])
@pytest.mark.parametrize("at", [3, 7])
def test_a_file_that_is_moved_during_the_job_stops_it(source, output, unbroken, moved, at):
    here, away = output.with_name(moved), output.with_name("away")

    def extract(texts):
        if TEXTS[at] in texts:
            here.rename(away)
        return Extractor()(texts)

    with pytest.raises(TercetError, match=f"{moved} was moved, deleted or changed"):
        run(source, output, extract)
    assert not here.exists()
    away.rename(here)
    run(source, output)
    assert output.read_bytes() == unbroken


@pytest.mark.parametrize("name", ["out.jsonl.state", ".out.jsonl.lock"])
def test_a_users_file_is_never_taken_for_the_state_or_the_lock(source, output, name):
    (mine := output.with_name(name)).write_text("my notes")
    with pytest.raises(TercetError, match=f"{name} is not Tercet's"):
        run(source, output, overwrite=True)
    assert (mine.read_text(), output.exists(), is_unfinished(output)) == ("my notes", False, False)


def test_a_full_disk_is_named_and_the_job_goes_on_later(source, stopped, unbroken, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(TercetError, match=r"out\.jsonl: No space.*Make room.*job again"):
            run(source, stopped)
    run(source, stopped)
    assert stopped.read_bytes() == unbroken


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_only_an_unfinished_jobs_torn_end_is_left_out(source, tmp_path, caplog, name):
    def extract(texts):
        return [{"text": text, "triples": []} for text in texts]

    run(source, output := tmp_path / name, extract)
    whole = output.read_bytes()
    output.write_bytes(whole[:-20])
    with pytest.raises(TercetError, match=r"not UTF-8|not valid JSON|cannot be read"):
        list(iter_records(output))

    change(state_path(output), b'{"finished": true}\n', b"")
    for cut in range(1, 30):
        caplog.clear()
        output.write_bytes(whole[:-cut])
        texts = [document.text for document in iter_records(output)]
        assert texts == TEXTS[: max(len(texts), 6)]
        assert f"left out what follows line {len(texts)}," in caplog.text


def test_kept_fields_go_into_the_records_and_are_checked_on_a_restart(source, output):
    source.write_text('{"text": "a", "url": "u"}\n{"text": null, "url": "v"}\n{"text": "b"}\n')
    corpus = open_corpus(source, keep_field="url")
    job = partial(run, corpus, output)
    job()
    assert [each.get("fields") for each in records(output)] == [{"url": "u"}, {"url": "v"}, None]
    change(source, b'"u"', b'"w"')
    with pytest.raises(TercetError, match="another input"):
        job()
