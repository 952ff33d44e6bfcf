"""A job whose output is Parquet."""

import json
import multiprocessing
import signal

import pyarrow.parquet as pq
import pytest
from scripted import ScriptedBackend, scripted_extractor
from tiny import SENTENCE

from tercet.corpus import chunks, parquet
from tercet.corpus.predict import predict
from tercet.data.arrow import SCHEMA, to_table
from tercet.errors import TercetError
from tercet.graph.building import build_graph
from tercet.metric.evaluation import score
from tercet.reporting.report import report

ROWS = [
    {"text": text, "year": 2031}
    for text in [SENTENCE, None, "Calm.", *(SENTENCE + " x" * n for n in range(1, 6))]
]


class Backend(ScriptedBackend):
    def __init__(self, batches=100):
        super().__init__()
        self.batches, self.texts = batches, 0

    def __call__(self, batch, threshold):
        if not self.batches:
            raise KeyboardInterrupt
        self.batches, self.texts = self.batches - 1, self.texts + len(batch["input_ids"])
        return super().__call__(batch, threshold)


def run(output, rows=ROWS, batches=100, **options):
    """Returns how many texts the model read."""
    backend = Backend(batches)
    predict(scripted_extractor(backend), rows, output, keep_field=["year"], **options)
    return backend.texts


def names(output):
    return {path.name for path in output.parent.iterdir()}


@pytest.fixture
def output(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_DOCUMENTS", 3)
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 500)
    return tmp_path / "t.parquet"


@pytest.fixture
def records():
    return predict(scripted_extractor(), ROWS, keep_field=["year"])


def test_a_stopped_job_goes_on_and_ends_as_parquet(output, records):
    with pytest.raises(KeyboardInterrupt):
        run(output, batches=2)
    assert names(output) == {"t.parquet.partial", "t.parquet.state"}
    assert run(output) == 2
    assert names(output) == {"t.parquet", "t.parquet.state"}
    assert pq.read_table(output).to_pylist() == to_table(records).to_pylist()
    assert pq.read_schema(output).equals(SCHEMA)
    assert pq.read_metadata(output).num_row_groups > 1


def test_a_job_that_was_stopped_while_it_converted_goes_on(output, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(parquet, "to_table", lambda _: 1 / 0)
        run(output)
    assert (run(output), len(pq.read_table(output))) == (0, 8)


def test_sigterm_leaves_no_hidden_file(output, monkeypatch):
    monkeypatch.setattr(parquet, "to_table", lambda _: signal.raise_signal(signal.SIGTERM))
    (process := multiprocessing.get_context("fork").Process(target=run, args=[output])).start()
    process.join()
    assert process.exitcode == -signal.SIGTERM
    assert names(output) == {"t.parquet.partial", "t.parquet.state"}


def test_a_finished_job_is_left_alone_and_another_is_refused(output):
    run(output)
    written = output.read_bytes()
    assert run(output) == run(output, overwrite=True) == 0
    for rows, options in [(ROWS[::-1], {}), (ROWS * 2, {}), (ROWS, {"threshold": 0.1})]:
        with pytest.raises(TercetError, match=r"was made (from|with) another"):
            run(output, rows, **options)
    assert output.read_bytes() == written

    with pytest.raises(KeyboardInterrupt):
        run(output, ROWS * 2, batches=1, overwrite=True)
    assert output.read_bytes() == written
    assert (run(output, ROWS * 2), len(pq.read_table(output))) == (12, 16)


@pytest.mark.parametrize("finished", [False, True])
def test_a_users_parquet_is_replaced_only_when_asked(output, finished):
    if finished:
        run(output)
    pq.write_table(SCHEMA.empty_table(), output)
    with pytest.raises(TercetError, match="will not replace"):
        run(output)
    assert (run(output, overwrite=True), len(pq.read_table(output))) == (7, 8)


def test_a_users_file_is_never_taken_for_the_records(output):
    (mine := output.with_name("t.parquet.partial")).write_text("mine")
    with pytest.raises(TercetError, match="has no state file"):
        run(output, overwrite=True)
    assert mine.read_text() == "mine"


def test_an_empty_corpus_gives_an_empty_table(output):
    run(output, [])
    assert pq.read_table(output).schema.equals(SCHEMA)


def test_graph_score_and_report_read_it(output, records):
    run(output)
    ((*_, edge),) = build_graph(output).edges(data=True)
    assert (edge["relation"], edge["count"]) == ("acquired", 6)
    rows = [
        {"id": r["id"], "text": r["text"] or "Unread.", "triples": r["triples"]} for r in records
    ]
    gold = output.with_name("gold.jsonl")
    gold.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert score(gold, output)["f1"] == 1
    report(output, output=output.with_name("report.html"), gold=gold)
    assert "Teltrix" in output.with_name("report.html").read_text()
