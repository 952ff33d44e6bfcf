import json
import logging

import pytest

from tercet.data import Cause, iter_records, limits, read_annotations
from tercet.errors import TercetError

S = "Norvane bought Teltrix."
TRIPLE = ["Norvane", "acquired", "Teltrix"]
GOOD = {"id": "n1", "text": S, "triples": [TRIPLE]}
CALM = {"id": 2, "text": "Çalm\u2028day.", "triples": []}
BAD = {"text": S, "triples": [TRIPLE, ["Orbis", "acquired", "Teltrix"]]}
A, B = (json.dumps(row, ensure_ascii=False) for row in (GOOD, CALM))

SAVED = {
    "array": f"[{A}, {B}]",
    "indented array": json.dumps([GOOD, CALM], indent=2),
    "indented objects": json.dumps(GOOD, indent=2) + json.dumps(CALM, indent=2),
    "wrapped": A.replace(', "triples"', ',\n "triples"') + f"\n{B}",
    "empty rows": f"\n \n{A}\n\n{B}\n\n",
    "crlf": f"{A}\r\n{B}\r\n",
    "bom": f"\ufeff{A}\n\ufeff{B}",
    "title": f"Deals, spring\n{A}\n{B}",
    "key case": A.replace('"text"', '"Text"').replace('"triples"', '"TRIPLES"') + f"\n{B}",
}


@pytest.mark.parametrize("way", SAVED)
def test_records_read_the_same_however_they_were_saved(save, way):
    expected = read_annotations([GOOD, CALM]).documents
    assert [document.id for document in expected] == ["n1", 2]
    assert read_annotations(save(SAVED[way])).documents == expected
    assert list(iter_records(save(SAVED[way]))) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("content", ['{"text": "Ç"}', "text,subject,relation,object\nÇ,,,"])
def test_another_encoding_is_named_as_the_cause(tmp_path, refusal, encoding, content):
    (tmp_path / "data").write_text(content, encoding=encoding)
    assert "not UTF-8" in refusal(tmp_path / "data")


def test_all_malformed_rows_come_in_one_report(save, refusal):
    rows = {
        '{"text": "cut", "triples": [': "not valid JSON",
        '{"text": "x"}': "triples is missing",
        "7": "a record must be a JSON object",
        '{"text": "x", "triples": [["x", "x"]]}': "triples[0] must be [subject, relation, object]",
        '{"text": "x", "triples": [["x", " ", "x"]]}': "triples[0].relation is missing",
        '{"text": "x", "triples": [["x", "r", null]]}': "triples[0].object is missing",
        '{"text": "x", "triples": [], "triples": []}': "the key 'triples' is repeated",
        '{"text": "\\ud83d", "triples": []}': "text holds '\\ud83d', which is half of a character",
        '{"text": ' + "[" * 100_000: "not valid JSON",
    }
    path = save("\n".join([*rows, A]))
    first, *lines, last = refusal(path).splitlines()
    assert first == f"{path} (records format) has 9 malformed rows:"
    for number, (line, cause) in enumerate(zip(lines, rows.values(), strict=True), 1):
        assert line.startswith(f"  {path}, line {number}: {cause}")
    assert "--skip-invalid" in last
    assert read_annotations(path, skip_invalid=True).notes == {Cause.MALFORMED: 9}


def test_a_record_in_an_array_is_reported_by_its_own_line(save, refusal):
    content = "\n" + json.dumps([GOOD, BAD, BAD], indent=1)
    starts = [n for n, line in enumerate(content.split("\n"), 1) if line == " {"]
    message = refusal(save(content))
    assert f"line {starts[1]}, record 2: triples[1].subject" in message
    assert f"line {starts[2]}, record 3: triples[1].subject" in message


@pytest.mark.parametrize("end", ["", ",", f" {B}]", ', {"text": }]'])
def test_a_broken_array_is_refused_even_when_skipping(save, refusal, end):
    message = refusal(save(f"[\n{json.dumps(BAD)},\n{A}{end}"), skip_invalid=True)
    assert "line 3: not valid JSON" in message
    assert "line 2, record 1" in message


def test_skipping_leaves_out_the_whole_record_and_counts_its_triples(save, caplog):
    path = save([GOOD, BAD, {"triples": [TRIPLE]}])
    with caplog.at_level(logging.INFO, logger="tercet"):
        annotations = read_annotations(path, skip_invalid=True)
    assert [document.origin for document in annotations.documents] == [f"{path}, line 1"]
    assert [lost.triples for lost in annotations.lost] == [2, 1]
    [message] = caplog.records
    assert message.levelname == "WARNING"
    assert f"malformed rows skipped: 2 (triples lost: 3; first at {path}, line 2)" in caplog.text


def test_skipping_every_row_is_an_error(refusal):
    assert "'Orbis' is not in the text" in refusal([BAD], skip_invalid=True)


def test_duplicate_triples_are_dropped_and_the_best_score_stays():
    triple = dict(zip(("subject", "relation", "object"), TRIPLE, strict=True))
    triples = [triple | {"score": score} for score in (0.6, 0.9, 0.7)]
    annotations = read_annotations([{"text": S, "triples": triples}])
    assert [triple.score for triple in annotations.documents[0].triples] == [0.9]
    assert (annotations.notes, annotations.lost) == ({Cause.DUPLICATE: 2}, [])


def test_labels_that_look_alike_get_a_warning(caplog):
    triples = [["Norvane", label, "Teltrix"] for label in ("owner_of", "Owner of", "sued")]
    assert len(read_annotations([{"text": S, "triples": triples}]).documents[0].triples) == 3
    assert "kept apart: 'Owner of', 'owner_of'\n" in caplog.text


@pytest.mark.parametrize(
    ("limit", "record"),
    [
        (limits.MAX_CHARACTERS, lambda n: {"text": "x" * n, "triples": []}),
        (limits.MAX_TRIPLES, lambda n: {"text": S, "triples": [TRIPLE] * n}),
        (limits.MAX_ENTITIES, lambda n: {"text": S, "triples": [], "entities": ["Norvane"] * n}),
        (limits.MAX_CANDIDATES, lambda n: {"text": "x " * n, "triples": [["x", "r", "x"]]}),
    ],
)
def test_each_limit_is_reached_but_not_passed(refusal, limit, record):
    assert len(read_annotations([record(limit)]).documents) == 1
    assert f"over the limit of {limit:,}" in refusal([record(limit + 1)])


def test_sources_that_cannot_be_read_say_why(save, refusal, tmp_path):
    assert "is empty" in refusal(save("\n"))
    assert "no known format has these keys (body, facts)" in refusal(
        save([{"body": S, "facts": 1}])
    )
    assert "only brat data" in refusal(tmp_path)
    assert "choose one of records, casrel" in refusal(save([GOOD]), format="conll")
    assert "neither JSON nor JSON Lines" in refusal(save("a,b\n"), format="casrel")
    assert "not a mapping of train, test" in refusal({"train": [GOOD], "test": [GOOD]})


def test_iter_records_keeps_scores_failures_and_long_texts(save):
    triple = {"subject": "Norvane", "relation": "r", "object": "Teltrix", "score": 0.25}
    long = {"text": S + " " * limits.MAX_CHARACTERS, "triples": [triple]}
    failed = {"id": 3, "text": "", "triples": [], "error": "too long"}
    first, second = iter_records(save([long, failed]))
    assert first.triples[0].score == 0.25
    assert (second.id, second.text, second.triples) == (3, "", ())
    assert list(iter_records(save(""))) == []


def test_iter_records_streams_and_stops_at_the_first_bad_row(save):
    path = save([GOOD] * 100)
    path.write_bytes(path.read_bytes() + b"\xff")
    assert next(iter_records(path)).id == "n1"

    documents = iter_records(save([GOOD, BAD, GOOD, BAD]))
    assert next(documents).id == "n1"
    with pytest.raises(TercetError, match=r"(?s)line 2: .*line 4: "):
        next(documents)
