import csv
import datetime
import gzip
import io
import json
import os
import textwrap
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback_hub import loopback_hub

from tercet.data import read_annotations
from tercet.data.corpus import reading
from tercet.data.corpus.input_text import MAX_CHARACTERS
from tercet.data.corpus.reading import open_corpus
from tercet.errors import TercetError, command_line

S = "Norvane bought Teltrix."
T = "Çelmar, too."
RECORDS = [{"id": "a", "text": S}, {"id": "b", "text": T}]
PAIRS = [("a", S), ("b", T)]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def read(source, text=None, id=None, **options):
    """(id, text) pairs, with the cause after "!" in place of a bad document's text."""
    rows = open_corpus(source, text_field=text, id_field=id, **options)
    return [(row.id, row.text if row.error is None else f"!{row.error}") for row in rows]


@pytest.fixture(autouse=True)
def flags():
    with command_line():
        yield


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSON_LINES),
        ("A.JSONL", "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n")),
        ("a.jsonl", JSON_LINES.replace('"text"', '"Text"').replace("\n{", "\n\ufeff{").strip()),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode(), mtime=0)),
        ("no_extension", JSON_LINES),
        ("a.json", JSON_LINES),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
        ("a.csv", f'id,text\na,{S}\nb,"{T}"\n'),
        ("a.csv", f"\ufeffID; Text \r\na;{S}\r\n;\r\n\r\nb;{T}\r\n"),
        ("a.csv", f"sep=;\nNews of 2031;;\n\nid;text;\na;{S};\nid;text;\nb;{T};\n"),
        ("a.csv", f"text|year|id\r{S}|1|a\r{T}|2|b"),
        ("a.csv", f'id, text\na, {S}\nb, "{T}"\n'),
        ("a.tsv", f"id\ttext\na\t{S}\nb\t{T}\n"),
        ("a.json", f"// News of 2031\n{json.dumps(RECORDS, indent=2)}"),
    ],
    ids=range(16),
)
def test_files_as_users_save_them_give_the_same_documents(save, name, content):
    assert read(save(name, content)) == PAIRS


def test_a_text_file_has_a_document_per_line_named_by_its_line(save):
    content = f"\ufeff{S}\r\n\r\n  {T}\u2028more\x0c\n{{not json}}"
    assert read(save("a.txt", content), lines=True) == [
        (1, S),
        (3, f"  {T}\u2028more\x0c"),
        (4, "{not json}"),
    ]


def test_a_folder_has_a_document_per_text_file_in_order_of_name(save, tmp_path, caplog):
    for name in ("b.txt", "a/z.MD", ".hidden.txt", "c.png"):
        save(name, f"\ufeff{S}\r\n{T}")
    (tmp_path / "gone.txt").symlink_to("nowhere")
    assert read(tmp_path) == [
        ("a/z.MD", f"{S}\r\n{T}"),
        ("b.txt", f"{S}\r\n{T}"),
        ("gone.txt", "!No such file or directory"),
    ]
    assert "skipped 1 file of other kinds: 1 .png" in caplog.text


def test_parquet(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"key": [7, 8], "Body": [S, None]}), path, row_group_size=1)
    assert read(path, "body", "key") == [(7, S), (8, "!no value in the text field 'body'")]
    with pytest.raises(TercetError, match=r"a.parquet: no field 'text' among \['key', 'Body'\]"):
        read(path)


@pytest.mark.parametrize(
    ("content", "format", "expected"),
    [
        (JSON_LINES, None, PAIRS),
        (json.dumps(RECORDS), None, PAIRS),
        (f"[1] {S}\n", None, [(1, f"[1] {S}")]),
        (f"id,text\na,{S}\n", "csv", PAIRS[:1]),
        ("", None, []),
    ],
)
def test_standard_input(monkeypatch, content, format, expected):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
    assert read("-", input_format=format) == expected


def test_a_hub_dataset_is_streamed(tmp_path):
    with loopback_hub(tmp_path) as hub:
        hub.add_dataset("owner/news", {"train": RECORDS, "test": RECORDS[1:]})
        assert read("owner/news") == PAIRS
        assert read("owner/news:test") == PAIRS[1:]
        assert not list(tmp_path.rglob("*.arrow"))
        with pytest.raises(TercetError, match=r"owner/news: no field 'body' among \['id', 'text'"):
            read("owner/news", "body")
        with pytest.raises(TercetError, match=r"Hub dataset failed.*dev"):
            read("owner/news:dev")
        with pytest.raises(TercetError, match="owner/olds is no local file"):
            read("owner/olds")


def test_fields_may_be_nested_and_ids_keep_their_kind(save):
    records = [{"data": {"body": S}, "key": key} for key in ("007", 0, 3.0, None)]
    assert read(save("a.json", json.dumps(records)), "data.body", "key") == [
        ("007", S),
        (0, S),
        (3, S),
        (4, "!no value in the id field 'key'"),
    ]


def test_tokens_give_the_text_and_id_that_the_annotation_reader_gives(save):
    record = {"tokens": ["Norvane", "won", "."], "entities": [], "relations": [], "orig_id": 52}
    path = save("spert.json", json.dumps([record]))
    [gold] = read_annotations(path).documents
    assert read(path) == [(gold.id, gold.text)] == [(52, "Norvane won .")]


def test_a_bad_json_line_spoils_only_itself(save):
    bad = [b'{"id": "x"}', b'{"text": ', b"[]", b'{"text": 5}', b'{"text": "\xe9"}', b"[" * 10**5]
    rows = read(save("a.jsonl", b"\n".join([*bad, JSON_LINES.encode()])))
    assert [row_id for row_id, text in rows if text.startswith("!")] == ["x", 2, 3, 4, 5, 6]
    assert "--encoding" in rows[4][1]
    assert rows[6:] == PAIRS


def test_a_stray_quote_or_comma_in_csv_spoils_only_its_row(save):
    rows = read(save("a.csv", f'id,text\nx,"open\na,{S}\nb,"{T}"\ny,one, two\nz,"open\na,{S}\n'))
    assert [row for row in rows if not row[1].startswith("!")] == [*PAIRS, ("a", S)]
    assert [row_id for row_id, text in rows if text.startswith("!")] == [1, 4, 5]


def test_quotes_are_text_in_a_tsv_file_that_quotes_nothing(save):
    rows = read(save("a.tsv", f'id\ttext\nx\t"Sold," he said.\ny\t"Open\na\t{S}\n'))
    assert rows == [("x", '"Sold," he said.'), ("y", '"Open'), ("a", S)]


@given(
    texts=st.lists(st.text(st.sampled_from('ab ,;|\t"\r\n\\=é\x0c\u2028')), max_size=5),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_text_survives_csv(tmp_path_factory, texts, delimiter):
    pairs = [(str(number), text) for number, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *pairs])
    assert read(path) == pairs


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_can_be_named(save, encoding):
    assert read(save("a.txt", T.encode(encoding)), encoding=encoding) == [(1, T)]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", '{"body": "x"}', {}, r"line 1: no field 'text' among \['body'\].*--text-field"),
        ("a.jsonl", JSON_LINES, {"id": "key"}, "no field 'key'.*--id-field"),
        ("a.json", '[\n{"text": "x"}\n{', {}, "a.json, line 3: not valid JSON"),
        ("a.csv", "id,body\n1,x", {}, "no header names a column 'text'; the file begins 'id,body'"),
        ("a.csv", "text\nx", {"id": "key"}, "no field 'key'.*--id-field"),
        ("a.csv", "text,text\nx,y", {}, "more than one column is named 'text'"),
        ("a.txt", S.encode("utf-16-le"), {}, "--encoding utf-16-le"),
        ("a.txt", S, {"encoding": "nope"}, "unknown encoding"),
        ("a.txt", S, {"text": "body"}, "plain text, which has no text or id field"),
        ("a.bin", S, {}, "cannot tell how to read a .bin file"),
        ("a.parquet", S, {}, "a.parquet: .*Parquet"),
        ("a.txt.gz", gzip.compress(S.encode(), mtime=0)[:-9], {}, "a.txt.gz cannot be read"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_at_all_is_refused_with_the_cause(
    save, name, content, options, message
):
    with pytest.raises(TercetError, match=message):
        read(save(name, content), **options)


def test_a_missing_file_is_not_taken_for_a_hub_dataset():
    with pytest.raises(TercetError, match="no such file"):
        read("data/missing.jsonl")


def test_a_document_may_be_as_long_as_the_limit_and_no_longer(save):
    longest = "x" * MAX_CHARACTERS
    rows = read(save("a.csv", f"text\n{longest}\n{longest}x\n{S}"))
    assert [len(rows[0][1]), rows[2][1]] == [MAX_CHARACTERS, S]
    assert "limit of 5,000,000 characters" in rows[1][1]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("a.txt", "", "{}\n"), ("a.csv", "text\n", "{}\n"), ("a.jsonl", "", '{{"text": "{}"}}\n')],
)
def test_an_endless_line_is_passed_over_without_being_held(save, monkeypatch, name, header, line):
    monkeypatch.setattr(reading, "MAX_LINE", 1000)
    path = save(name, header + line.format("x" * 2_000_000) + line.format(S))
    tracemalloc.start()
    rows = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [rows[0][1][:12], rows[1][1]] == ["!longer than", S]
    assert peak < 500_000


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_of_any_size_is_streamed(save, monkeypatch, indent):
    monkeypatch.setattr(reading, "MAX_LINE", 2000)
    path = save("a.json", json.dumps([{"text": "x" * 1000}] * 3000, indent=indent))
    tracemalloc.start()
    count = sum(row.error is None for row in open_corpus(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 1_000_000) == (3000, True)
    with pytest.raises(TercetError, match="limit of 2,000 characters for an item"):
        read(save("a.json", json.dumps([{"text": "x" * 10**6}], indent=indent)))


TASK = {"id": 4, "data": {"text": S}, "annotations": []}
REGION = {"id": "r", "type": "labels", "value": {"start": 0, "end": 7, "labels": ["ORG"]}}
DYGIE = {"doc_key": "d", "sentences": [["It", "won"], ["No"]], "relations": [[], []]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"id,sentence,subject,predicate,object\na,{S},Norvane,bought,Teltrix\n"),
        ("a.json", json.dumps([TASK | {"annotations": [{"result": [REGION]}]}])),
        ("a.json", json.dumps([{"id": 4, "data": {"body": S}, "annotations": [{"result": []}]}])),
        ("a.json", json.dumps(DYGIE)),
        ("a.txt", json.dumps({"id": 1, "text": S, "triples": []})),
        ("a.data.gz", gzip.compress(json.dumps(DYGIE).encode())),
        ("a.txt", json.dumps([{"id": 1, "text": S, "triples": []}])),
        ("a.txt", json.dumps([{"id": 1, "text": S, "triples": []}], indent=1)),
        ("a.txt", f"id\ttext\tsubject\trelation\tobject\na\t{S}\t\t\t\n".encode("utf-16")),
    ],
    ids=range(9),
)
def test_predict_reads_the_texts_and_ids_that_training_reads(save, name, content):
    path = save(name, content)
    assert read(path) == [(gold.id, gold.text) for gold in read_annotations(path).documents]


def test_predict_reads_the_texts_of_every_public_data_set(shared_data):
    names = "conll04/dev.json scierc/dev.json finred/dev.tup formats/label_studio.json"
    for path in (shared_data / name for name in names.split()):
        gold = {document.text for document in read_annotations(path, skip_invalid=True).documents}
        assert gold <= {text for _, text in read(path)}, path


def test_rows_of_one_pair_each_give_each_text_once(save):
    ends = {"subj_start": 0, "subj_end": 0, "obj_start": 2, "obj_end": 2}
    rows = [{"id": n, "token": ["A", "has", "B"], "relation": n, **ends} for n in "xy"]
    assert read(save("a.json", json.dumps(rows))) == [("x", "A has B")]


def test_a_corpus_that_only_looks_annotated_is_refused_at_once(save):
    with pytest.raises(TercetError, match=r"line 1: .*--text-field"):
        read(save("a.jsonl", '{"data": {"body": "x"}}\n' * 200))


def test_tasks_that_are_not_annotated_yet_are_read(save):
    assert read(save("a.json", json.dumps([TASK]))) == [(4, S)]


def test_a_document_with_a_list_of_its_sentences_is_one_document(save):
    assert read(save("a.jsonl", json.dumps(DYGIE | {"text": S}))) == [(1, S)]


def test_a_folder_of_parquet_shards_and_annotations_in_parquet(tmp_path):
    for key in "ba":
        rows = [DYGIE | {"doc_key": key}]
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{key}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path) == [(d.id, d.text) for d in read_annotations(tmp_path).documents]
    assert [id_[0] for id_, _ in read(tmp_path)] == ["a", "a", "b", "b"]


def test_a_text_column_that_is_wholly_empty_gets_a_warning(save, caplog):
    read(save("a.csv", f"id,text,body\na,,{S}\nb,{T[:6]},\n"))
    assert not caplog.text
    read(save("a.csv", "id,text,body\n" + f"a, ,{S}\n" * 150))
    assert caplog.messages == [
        "The field 'text' is empty in the first 100 rows; check --text-field"
    ]


def test_kept_fields_become_json(tmp_path):
    columns = {"text": [S], "Day": [datetime.date(2031, 4, 5)], "meta": [{"n": 0}], "x": [1e999]}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    [document] = open_corpus(path, keep_field=("day", "meta.n", "x"))
    assert document.carried == {"fields": {"day": "2031-04-05", "meta.n": 0}}


def test_a_kept_field_that_is_not_there_is_named(save, caplog):
    with pytest.raises(TercetError, match=r"no field 'url' among \['text'\].*--keep-field"):
        list(open_corpus(save("a.csv", "text\nx"), keep_field=("url",)))
    list(open_corpus(save("a.jsonl", JSON_LINES), keep_field=("url",)))
    assert caplog.messages == ["The field 'url' is empty in all rows; check --keep-field"]


WRAPPED = """Norvane, which has made valves in Aldport since the war, said that it
had bought Teltrix from the founder's family for a sum that it would
not disclose.
"""


PROSE = [
    WRAPPED,
    WRAPPED.replace("\n", "\r\n") * 30,
    WRAPPED.replace("\n", "\n\n"),
    "Korval\nLines operates MV\nSelmi.",
    f"Deals of the week\n\n{S} It paid cash.\n\n{T}\n",
    textwrap.fill(f"{S} It paid cash for the whole of it. ".lower() * 20, 45),
    textwrap.fill("青禾科技在去年收购了犇淼物流。" * 20, 32),
]
LINES = [
    f"{S}\n{T}\n" * 40,
    f"{S}\n\n{T}\n",
    f"{S} It paid cash.\n" * 3,
    "norvane said on monday that it had bought teltrix\n" * 9,
    "Norvane buys Teltrix\nKorval Lines names a new chief\n" * 4 + "iPhone sales fall\n",
    "青禾科技收购犇淼物流\n" * 5,
]


@pytest.mark.parametrize("content", PROSE, ids=range(len(PROSE)))
def test_prose_is_read_whole_as_in_a_folder(save, monkeypatch, content):
    path = save("a.txt", content)
    assert read(path) == read(path.parent) == [("a.txt", content)]
    assert len(read(path, lines=True)) > 1
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert read("-") == [(1, content)]


@pytest.mark.parametrize("content", LINES, ids=range(len(LINES)))
def test_a_file_of_one_text_a_line_needs_no_option(save, content):
    assert [text for _, text in read(save("a.txt", content))] == list(
        filter(None, content.split("\n"))
    )
    assert read(save("a.md", content)) == [("a.md", content)]


@pytest.mark.parametrize(
    "content", ["Ilka Morrow works for Korval\nLines in Hamburg today.", f"{S} {S}\n\n{S} {S}\n"]
)
def test_a_file_that_may_be_either_is_refused_with_both_flags(save, content):
    with pytest.raises(TercetError, match=r"--document.*--lines"):
        read(path := save("a.txt", content))
    assert (len(read(path, document=True)), len(read(path, lines=True))) == (1, 2)


def test_a_line_of_prose_that_names_a_tables_columns_is_no_header(save):
    lines = [S, "text, subject, relation, object.", T]
    assert read(save("a.txt", "\n".join(lines))) == list(enumerate(lines, 1))


@pytest.mark.parametrize("odd", ["17|t|Norvane won.", "17 <e1>Norvane</e1> won.", "#doc won."])
@pytest.mark.parametrize("place", [0, 2])
def test_one_line_that_looks_annotated_costs_no_document(save, odd, place):
    lines = [S, T, S]
    lines.insert(place, odd)
    assert read(save("a.txt", "\n".join(lines))) == list(enumerate(lines, 1))
    assert read(save("b.txt", f"17|t|{S}\n17|a|{T}\n")) == [("17", f"{S} {T}")]


@pytest.mark.parametrize(
    "rows",
    [
        'id,text\n1,"Sold\n2,Calm, he said\n3,it said"\n',
        'text;day\n"Sold;2031\nCalm;2032\nit said";2033\n',
        'id,text,url\na,"Sold,x\nb,it said",y\n',
        'text\n"Sold\nCalm\nit said"\nCalm\n',
        'text\n"Sold\nit said"\n"All of it"\n' + "Calm\n" * 60 + 'A 9" valve\n',
    ],
)
def test_a_quote_that_swallows_rows_stops_the_reading(save, rows):
    with pytest.raises(TercetError, match=r'line 2: a quote \("\)'):
        read(save("a.csv", rows))


@pytest.mark.parametrize("text", ["Hello\nThanks, Bob", "It cost\nover 1,000 pounds", "A,\nb,\nc"])
def test_a_cell_of_several_lines_is_one_document(save, text):
    assert read(save("a.csv", f'id,text\n1,"{text}"\n')) == [("1", text)]


@pytest.mark.parametrize(
    ("other", "quoting"),
    [(T, csv.QUOTE_MINIMAL), ('A 9" valve', csv.QUOTE_MINIMAL), (S, csv.QUOTE_ALL)],
)
def test_one_column_keeps_a_cell_of_several_lines_if_its_quotes_follow_the_rules(
    save, other, quoting
):
    texts = ["Hello\nThanks", S, other]
    csv.writer(held := io.StringIO(), quoting=quoting).writerows(
        [cell] for cell in ["text", *texts]
    )
    assert read(save("a.csv", held.getvalue())) == list(enumerate(texts, 1))


def test_a_readme_is_not_read_in_place_of_a_data_set(save, tmp_path):
    save("shards/README.md", "About these.")
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "shards/a.parquet")
    assert read(tmp_path / "shards") == PAIRS
    save("rows/a.jsonl", JSON_LINES)
    with pytest.raises(TercetError, match=r"only 1 \.jsonl"):
        read(save("rows/README.md", "About these.").parent)
    save("rows/notice 1.txt", S)
    assert [id_ for id_, _ in read(tmp_path / "rows")] == ["README.md", "notice 1.txt"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_in_a_folder_is_a_bad_document(save, tmp_path):
    os.mkfifo(tmp_path / "p.txt")
    assert read(save("q.txt", S).parent) == [("p.txt", "!it is not a regular file"), ("q.txt", S)]


def test_a_kept_field_that_is_nested_too_deeply_spoils_only_its_document(save):
    deep = f'{{"text": "{S}", "meta": {"[" * 600}{"]" * 600}}}\n'
    bad, *good = open_corpus(save("a.jsonl", deep + JSON_LINES), keep_field=("meta",))
    assert ("nested deeper" in bad.error, [text[:2] for text in good]) == (True, PAIRS)


def test_rows_cannot_be_one_document(save):
    with pytest.raises(TercetError, match="--document is for plain text"):
        read(save("a.jsonl", JSON_LINES), document=True)
