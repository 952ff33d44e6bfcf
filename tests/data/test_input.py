import csv
import gzip
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.data import read_annotations
from tercet.data.input import TextFile, find_header, json_rows, table_rows
from tercet.errors import TercetError

S = "Norvane bought Teltrix."
ROW = {"text": S, "subject": "Norvane", "relation": "acquired", "object": "Teltrix"}
TABLE = f"{','.join(ROW)}\n{','.join(ROW.values())}\n"


def cells(path):
    file = TextFile(path.name, path)
    header = find_header(file.opening, lambda names: "text" in names, "\t")
    return [tuple(row.values()) for _, row in table_rows(file, header)]


@pytest.mark.parametrize("content", [TABLE, json.dumps(ROW), json.dumps([ROW], indent=1)])
def test_annotations_are_read_gzipped_and_from_standard_input(tmp_path, monkeypatch, content):
    expected = read_annotations([ROW]).documents
    (path := tmp_path / "data.gz").write_bytes(gzip.compress(content.encode()))
    assert read_annotations(path).documents == expected
    for piped in (content.encode(), path.read_bytes()):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert read_annotations("-").documents == expected


def test_a_parquet_files_class_labels_are_read_as_names(tmp_path):
    import datasets

    dataset = datasets.Dataset.from_list([ROW]).class_encode_column("relation")
    dataset.to_parquet(path := tmp_path / "data.parquet")
    assert read_annotations(path).documents == read_annotations([ROW]).documents


def test_json_lines_with_a_first_line_cut_short_are_still_streamed(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(b'{"text": \n' + b'{"text": "a"}\n' * 99 + b"\xff")
    rows = json_rows(TextFile("a.jsonl", path))
    assert "not valid JSON" in str(next(rows)[1])
    assert next(rows) == ("a.jsonl, line 2", {"text": "a"})


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('a"\\\né📈'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(VALUES, max_size=5), st.sampled_from([None, 1]), st.integers(1, 9), st.data())
def test_a_json_array_reads_the_same_wherever_it_is_cut(
    tmp_path_factory, values, indent, size, data
):
    whole = json.dumps(values := [0, *values], indent=indent)
    path = tmp_path_factory.mktemp("json") / "a.json"

    def read(text, piece):
        path.write_text(text)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys.modules[TextFile.__module__], "PIECE_CHARACTERS", piece)
            patch.setattr(sys.modules[json_rows.__module__], "_READ_AHEAD", piece)
            try:
                return [(at, json.dumps(row)) for at, row in json_rows(TextFile("a", path))]
            except TercetError as error:
                return str(error)

    assert [row for _, row in read(whole, size)] == list(map(json.dumps, values))
    at = data.draw(st.integers(1, len(whole) - 1))
    for text in (whole, whole[:at], f"{whole[:at]}?{whole[at:]}"):
        assert read(text, size) == read(text, 10**6)
    assert "not valid JSON" in read(whole[:at], size)


UNQUOTED = ['"Sold, it said.', "Calm.", 'So it went."', '"All of it."', 'A 9" valve.']


@pytest.mark.parametrize("text_first", [False, True])
@given(texts=st.permutations(UNQUOTED))
def test_a_tsv_file_that_quotes_nothing_keeps_every_row(tmp_path_factory, texts, text_first):
    rows = [("id", "text"), *((str(number), text) for number, text in enumerate(texts))]
    rows = [row[::-1] for row in rows] if text_first else rows
    path = tmp_path_factory.mktemp("tsv") / "a.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    assert cells(path) == rows[1:]


def test_rows_that_a_pair_of_quotes_has_swallowed_are_refused(save):
    rows = '1\t"Sold\n2\tCalm\n3\tit said"\n'
    with pytest.raises(TercetError, match=r"a.tsv, line 2: a quote .* joins the next 2"):
        cells(save(f"id\ttext\n{rows}", "a.tsv"))
    assert cells(save(f'"id"\t"text"\n{rows}', "a.tsv")) == [("1", "Sold\n2\tCalm\n3\tit said")]


def test_quotes_that_turn_out_to_be_text_far_down_get_a_warning(save, caplog):
    path = save(f'id\ttext\n1\t"Sold"\n2\t{"x" * 10**6}\n3\tA 9" valve\n4\t"Sold"\n', "a.tsv")
    assert [text[:6] for _, text in cells(path)] == ["Sold", "xxxxxx", 'A 9" v', '"Sold"']
    assert "removed from line 2 on, but from line 4 they are kept" in caplog.text


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_quoted_tsv_file_is_read_by_the_rules_without_a_word(tmp_path, caplog, quoting):
    rows = [("1", 'He said "sold".'), ("2", "Two\nlines."), ("3", "A\ttab."), ("4", '"')]
    with (path := tmp_path / "a.tsv").open("w", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=quoting).writerows([("id", "text"), *rows])
    assert (cells(path), caplog.text) == (rows, "")


def test_finreds_texts_survive_as_an_unquoted_tsv_file(shared_data, save):
    texts = (shared_data / "finred" / "train.sent").read_text(encoding="utf-8").splitlines()
    rows = [(str(number), text) for number, text in enumerate(texts)]
    assert cells(save("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in rows))) == rows
