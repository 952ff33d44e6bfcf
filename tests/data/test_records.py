"""The short way through reading gives what the long way does, and streaming holds nothing back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tercet.data import AnnotationStream, iter_records, read_annotations
from tercet.data.arrow import to_table
from tercet.data.fields import Field
from tercet.data.formats import records
from tercet.data.resolve import resolve
from tercet.errors import TercetError

TEXT = "Ulm bank is in Ulm, near Bonn "
SPANS = [(0, 3), (0, 8), (15, 18), (25, 29), (25, 30), (1, 3), (3, 3), (-5, -1), (25, 99)]
LABELS = st.sampled_from(["A"] * 6 + ["B", " A", ""])
MENTIONS = st.builds(
    lambda span, rest: {"text": TEXT[slice(*span)], "start": span[0], "end": span[1]} | rest,
    st.sampled_from(SPANS[:4] * 5 + SPANS),
    st.fixed_dictionaries({}, optional={"type": LABELS, "entity": LABELS}),
)
NAMES = st.sampled_from(["Bonn", "bank", "near", "Ulm", "onn", "bonn", "Bonn ", ""])
TRIPLES = st.tuples(NAMES, LABELS, NAMES) | st.fixed_dictionaries(
    {"subject": MENTIONS | NAMES, "relation": LABELS, "object": MENTIONS},
    optional={"score": st.sampled_from([0.5, 1])},
)
RECORDS = st.fixed_dictionaries(
    {"text": st.just(TEXT), "triples": st.lists(TRIPLES, max_size=2)},
    optional={
        "entities": st.lists(MENTIONS, max_size=2),
        "id": st.sampled_from([1, "a"]),
        "fields": st.sampled_from([{"day": 1.5}, '{"day": 2}', "x"]),
        "page_starts": st.just([0, 9]),
    },
)
ROW = {
    "id": "n1",
    "text": TEXT,
    "fields": {"url": "https://example.org/a", "tags": ["x"]},
    "page_starts": [0, 20],
    "entities": [{"text": "Ulm", "start": 0, "end": 3, "type": "LOC", "entity": "e1"}],
    "triples": [],
}


@settings(max_examples=250)
@given(RECORDS)
def test_the_short_way_agrees_with_the_long_way_or_gives_up(row):
    document = records.short_way(row, "", gold=True)
    assert records.short_way(records.from_line(json.dumps(row)) or row, "", gold=True) == document
    if document:
        draft = next(records.RECORDS.read(Field(row), ""))
        assert (resolve(draft), draft.notes, draft.lost) == (document, [], [])


def test_what_tercet_writes_takes_the_short_way():
    typed = {"text": TEXT, "triples": [["bank", "near", "Bonn"]]}
    for row in (records.from_line(json.dumps(ROW)), typed, *to_table([ROW]).to_pylist()):
        assert records.short_way(row, "", gold=True)


@pytest.mark.parametrize("other_keys", [{}, {"note": "takes the long way"}])
def test_entity_ids_fields_and_pages_survive(save, other_keys):
    path = save([ROW | other_keys])
    assert [document.to_record() for document in iter_records(path)] == [ROW]
    assert read_annotations(path).documents[0].to_record() == ROW


def test_records_are_read_from_a_folder_of_parquet_files_with_their_errors(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    good = ROW | {"fields": json.dumps(ROW["fields"]), "error": None}
    bad = {"id": "n2", "text": "", "triples": [], "error": "too long"}
    for name in ("a", "b"):
        pq.write_table(pa.Table.from_pylist([good, bad]), tmp_path / f"{name}.parquet")
    documents = list(iter_records(tmp_path))
    assert [document.to_record() for document in documents[::2]] == [ROW] * 2
    assert [(d.id, d.error) for d in documents[1::2]] == [("n2", "too long")] * 2


def test_a_stream_reads_no_further_than_it_has_to_and_keeps_no_document():
    rows = iter([ROW] * 5)
    stream = AnnotationStream(rows)
    documents = iter(stream)
    next(documents)
    next(rows)
    assert len(list(documents)) == 3
    assert (stream.documents, stream.totals()) == ([], (4, 0))


def test_a_stream_ends_at_a_malformed_row_with_the_whole_report():
    documents = iter(AnnotationStream([ROW, {"text": "x"}, ROW, {"triples": []}]))
    next(documents)
    with pytest.raises(TercetError, match=r"(?s)row 2: .*row 4: "):
        next(documents)
