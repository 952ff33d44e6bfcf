"""Shapes of annotations that other programs save: pandas, Excel, BioC, tags and plain names."""

import datetime
import json

import openpyxl
import pandas as pd
import pytest

from tercet.data import read_annotations
from tercet.data.corpus import open_corpus
from tercet.data.input import excel

WORDS = ["Ada", "Quill", "joined", "Norvane", "Bank", "in", "Ulm"]
TEXT = " ".join(WORDS)
TRIPLE = ("Ada Quill", "works_for", "Norvane Bank")
RELATION = {"type": "works_for", "head": 0, "tail": 1}
RECORDS = [{"text": TEXT, "triples": [list(TRIPLE)]}, {"text": "It's calm.", "triples": []}]


def strings(source, **options):
    documents = read_annotations(source, **options).documents
    return [(t.subject.text, t.relation, t.object.text) for d in documents for t in d.triples]


def spert(*entities, **relation):
    listed = [dict(zip(("start", "end", "id", "text"), e, strict=False)) for e in entities]
    return {"tokens": WORDS, "entities": listed, "relations": [RELATION | relation]}


ROWS = {
    "ids from 1": spert((0, 2, 1), (3, 5, 2), (6, 7, 3), head=1, tail=2),
    "ids out of order": spert((3, 5, 1), (0, 2, 0)),
    "ids that are names": spert((0, 2, "T1"), (3, 5, "T2"), head="T1", tail="T2"),
    "ids that go unused": spert((0, 2, "a7"), (3, 5, 900)),
    "inclusive ends": spert((0, 1, None, "Ada Quill"), (3, 4, None, "Norvane Bank")),
    "BILOU": {
        "tokens": WORDS,
        "tags": ["B-P", "L-P", "O", "B-O", "L-O", "O", "U-L"],
        "relations": [RELATION],
    },
    "IOB": {
        "tokens": WORDS,
        "ner_tags": ["I-P", "I-P", "O", "B-O", "I-O", "B-O", "O"],
        "relations": [RELATION],
    },
    "names": {"text": TEXT, "relations": [RELATION | {"head": TRIPLE[0], "tail": TRIPLE[2]}]},
    "other keys": {
        "sentence": TEXT,
        "relations": [dict(zip(("subject", "label", "object"), TRIPLE, strict=True))],
    },
    "lists": {"text": TEXT, "relations": [TRIPLE]},
    "characters": {
        "text": TEXT,
        "entities": [{"start": 0, "end": 8, "text": "Ada Quill"}, {"start": 17, "end": 29}],
        "relations": [RELATION],
    },
    "GLiNER2": {
        "input": TEXT,
        "output": {
            "entities": {"person": ["Ada Quill"], "ship": []},
            "relations": [
                {"works_for": {"head": TRIPLE[0], "tail": TRIPLE[2]}},
                {"owns": {"head": "", "tail": ""}},
            ],
        },
    },
}


@pytest.mark.parametrize("name", ROWS)
def test_each_shape_gives_the_same_triple(save, name):
    assert strings(save([ROWS[name]])) == [TRIPLE]


def test_a_first_row_without_annotations_does_not_settle_the_format():
    annotations = read_annotations(
        [{"text": "Calm.", "entities": [], "relations": []}, ROWS["names"]]
    )
    assert annotations.totals() == (2, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (spert((0, 2, 1), (3, 5, 2)), "no entity has the id 0"),
        (spert((0, 2, None, "Norvane"), (3, 5)), "its tokens are 'Ada Quill', not 'Norvane'"),
        (ROWS["BILOU"] | {"tags": [1, 2, 0, 3, 4, 0, 0]}, "not its number"),
        (ROWS["BILOU"] | {"tags": ["O"]}, "1 tags for 7 tokens"),
    ],
)
def test_what_would_be_read_wrongly_is_refused(refusal, row, cause):
    assert cause in refusal([row])


def test_fields_can_name_a_list_of_entities():
    row = {
        "text": TEXT,
        "things": [["b", TRIPLE[2]], ["a", TRIPLE[0]]],
        "links": [["a", "b", TRIPLE[1]]],
    }
    fields = (
        "entities=things entity_id=0 entity=1 triples=links subject_id=0 object_id=1 relation=2"
    )
    assert strings([row], fields=fields.split()) == [TRIPLE]


@pytest.mark.parametrize("way", ["csv", "excel", "columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("full", [False, True])
def test_records_saved_by_pandas(tmp_path, way, full):
    expected = read_annotations(RECORDS).documents
    frame = pd.DataFrame([d.to_record() for d in expected] if full else RECORDS)
    path = tmp_path / ("a.xlsx" if way == "excel" else "a")
    if way in ("csv", "excel"):
        getattr(frame, f"to_{way}")(path)
    else:
        frame.to_json(path, orient=way)
    assert read_annotations(path).documents == expected


def test_a_cell_is_never_run_as_code(save, refusal, tmp_path):
    path = save(f"text,triples\nCalm.,\"[open('{tmp_path}/ran', 'w')]\"\n")
    assert "triples must be a list" in refusal(path)
    assert not (tmp_path / "ran").exists()


def test_semeval_rows_in_a_table(save):
    tagged = "<e1>Norvane Bank</e1> hired <e2>Ada Quill</e2>"
    path = save(f"ID\tText\tLabel\n1\t{tagged}\tworks_for(e2,e1)\n", "a.tsv")
    assert strings(path) == [TRIPLE]
    assert [text.text for text in open_corpus(path)] == ["Norvane Bank hired Ada Quill"]


@pytest.mark.parametrize("between", ["#doc 2\n", "\n", ""])
def test_a_token_on_each_line(save, refusal, between):
    tags = ["B-P", "I-P", "O", "B-O", "I-O", "O", "B-L"]
    heads = {1: "['works_for', 'lives_in']\t[4, 6]"}
    lines = "".join(
        f"{n}\t{word}\t{tags[n]}\t" + heads.get(n, f"['N']\t[{n}]") + "\n"
        for n, word in enumerate(WORDS)
    )
    assert strings(save(lines + between + lines)) == [TRIPLE, ("Ada Quill", "lives_in", "Ulm")] * 2
    assert "needs a token's number" in refusal(save(lines.replace("[4, 6]", "[4, 9]")))


def annotation(id_, offset, text, concept):
    location = {"offset": offset, "length": len(text)}
    return {
        "id": id_,
        "infons": {"type": "X", "MESH": concept},
        "text": text,
        "locations": [location],
    }


BIOC = {
    "id": "d1",
    "passages": [
        {"offset": 0, "text": "Ada Quill", "annotations": [annotation("1", 0, "Ada Quill", "C1")]},
        # The offset of the bank counts bytes.
        {
            "offset": 20,
            "text": "Zoë’s Norvane Bank",
            "annotations": [annotation("2", 29, "Norvane Bank", "C2")],
        },
    ],
}


def as_xml(tag, value):
    if not isinstance(value, dict):
        return f"<{tag}>{value}</{tag}>"
    if tag in ("location", "node"):
        return f"<{tag} " + " ".join(f'{key}="{item}"' for key, item in value.items()) + "/>"
    inner = "".join(f'<infon key="{k}">{v}</infon>' for k, v in value.get("infons", {}).items())
    for key, item in value.items():
        if isinstance(item, list):
            inner += "".join(as_xml(key[:-1], each) for each in item)
        elif key != "infons":
            inner += as_xml(key, item)
    return f'<{tag} id="{value.get("id")}">{inner}</{tag}>'


@pytest.mark.parametrize("xml", [False, True])
@pytest.mark.parametrize(
    "relation",
    [
        {"infons": {"relation": "works_for", "Chemical": "C1", "Disease": "C2"}},
        {
            "infons": {"type": "works_for"},
            "nodes": [{"refid": "2", "role": "Arg2"}, {"refid": "1", "role": "Arg1"}],
        },
    ],
)
def test_bioc(save, xml, relation):
    collection = {"source": "tests", "documents": [BIOC | {"relations": [relation]}]}
    path = save(
        '<?xml version="1.0"?>' + as_xml("collection", collection)
        if xml
        else json.dumps(collection, indent=1),
        "a.data",
    )
    assert strings(path) == [TRIPLE]
    assert [text[:2] for text in open_corpus(path)] == [("d1", "Ada Quill Zoë’s Norvane Bank")]


def test_bioc_follows_no_entity(save, refusal):
    declared = (
        '<!DOCTYPE collection [<!ENTITY a "b">]>\n<collection><source>&a;</source></collection>'
    )
    assert "line 2: not valid XML" in refusal(save(declared))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_excel_as_annotations(tmp_path, refusal):
    text = 'On 2031-04-05,\n"Ulm" paid 1984'
    header = ["Text", "Subject", "Relation", "Object"]
    rows = [["Deals"], [], header, [text, 1984, "paid_on", datetime.date(2031, 4, 5)], ["Calm."]]
    path = workbook(
        tmp_path / "a.xlsx",
        notes=[["By Ada"]],
        first=rows,
        second=[header[::-1], [*TRIPLE[::-1], TEXT]],
    )
    assert strings(path) == [("1984", "paid_on", "2031-04-05"), TRIPLE]
    assert [document.text for document in read_annotations(path).documents] == [text, "Calm.", TEXT]
    assert "sheet 'a', line 4: subject" in refusal(
        workbook(path, a=[header, rows[3], [], [TEXT, "X", "r", "Ulm"]])
    )
    assert "no column named relation" in refusal(workbook(path, a=[["text", "subject", "object"]]))


def test_excel_as_a_corpus(tmp_path, monkeypatch, refusal):
    path = workbook(
        tmp_path / "a.xlsx", a=[["id", "text"], [7, TEXT], [8]], b=[["text"], ["Calm."]]
    )
    assert [(t.id, t.text) for t in open_corpus(path)] == [("7", TEXT), ("8", ""), (3, "Calm.")]
    monkeypatch.setattr(excel, "MAX_MARKUP_BYTES", 1000)
    assert "save it as CSV" in refusal(path)


def test_a_published_mention_whose_tokens_are_not_its_name_is_left_out():
    things = [[{"name": name, "sent_id": 0, "pos": [0, 2]}] for name in ("Ada Quill", "Ulm")]
    docred = {"sents": [WORDS], "vertexSet": things, "labels": [{"h": 0, "r": "in", "t": 1}]}
    example = {"tokens": WORDS, "h": ["ada quill", "Q", [[0, 1]]], "t": ["ulm", "Q", [[6]]]}
    fewrel = {"in": [example, example | {"t": ["ulm", "Q", [[3]]]}]}
    for row, triples in ((docred, 0), (fewrel, 1)):
        annotations = read_annotations([row])
        assert (annotations.totals(), annotations.lost_triples) == ((1, triples), 1)


def test_a_null_that_hides_the_format_is_named(refusal):
    row = {"input": None, "output": {"relations": [{"acquired": {"head": "A", "tail": "B"}}]}}
    assert "(gliner2 format)" in (message := refusal([row]))
    assert "row 1: input is missing" in message
