import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.data import Cause, read_annotations
from tercet.errors import TercetError

S = "Norvane bought Teltrix ."
WORDS = S.split()


def region(id_, start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": list(labels or ["ORG"])}
    return {"id": id_, "type": "labels", "to_name": "text", "value": value}


def arrow(direction="right", labels=("acquired",), source="a", target="b"):
    ends = {"from_id": source, "to_id": target}
    return {"type": "relation", "direction": direction, "labels": list(labels), **ends}


def task(*results, text=S, **annotation):
    return {"data": {"text": text}, "annotations": [{"result": list(results), **annotation}]}


def doccano(text, subject, object_):
    entities = [
        {"id": id_, "label": "ORG", "start_offset": start, "end_offset": end}
        for id_, (start, end) in enumerate([subject, object_], 7)
    ]
    relations = [{"id": 1, "from_id": 7, "to_id": 8, "type": "acquired"}]
    return {"text": text, "entities": entities, "relations": relations}


REGIONS = [region("a", 0, 7, "Norvane"), region("b", 15, 22, "Teltrix")]
ROWS = {
    "records": {
        "text": S,
        "entities": [{"text": "Teltrix", "start": 15, "end": 22, "type": "ORG"}],
        "triples": [
            {
                "subject": {"text": "Norvane", "type": "ORG"},
                "relation": "acquired",
                "object": {"start": 15, "end": 22},
            }
        ],
    },
    "casrel": {"text": S, "triple_list": [["Norvane", "acquired", "Teltrix"]]},
    "copyre": {
        "sentText": S,
        "relationMentions": [{"em1Text": "Norvane", "em2Text": "Teltrix", "label": "acquired"}],
        "entityMentions": [
            {"start": 0, "text": "Norvane", "label": "ORG"},
            {"start": 1, "text": "Teltrix", "label": "ORG"},
        ],
    },
    "spert": {
        "tokens": WORDS,
        "entities": [{"type": "ORG", "start": 2, "end": 3}, {"type": "ORG", "start": 0, "end": 1}],
        "relations": [{"type": "acquired", "head": 1, "tail": 0}],
    },
    "dygie": {
        "sentences": [WORDS],
        "ner": [[[0, 0, "ORG"], [2, 2, "ORG"]]],
        "relations": [[[0, 0, 2, 2, "acquired"]]],
    },
    "tplinker": {
        "text": S,
        "relation_list": [
            {
                "subject": "Norvane",
                "subj_char_span": [0, 7],
                "predicate": "acquired",
                "object": "Teltrix",
            }
        ],
        "entity_list": [
            {"text": "Norvane", "type": "ORG", "char_span": [0, 7]},
            {"text": "Teltrix", "type": "ORG"},
        ],
    },
    "duie": {
        "text": S,
        "spo_list": [
            {
                "subject": "Norvane",
                "subject_type": "ORG",
                "predicate": "acquired",
                "object": {"@value": "Teltrix"},
                "object_type": {"@value": "ORG"},
            }
        ],
    },
    "doccano": doccano(S, (0, 7), (15, 22)),
    "label-studio": task(*REGIONS, arrow()),
    "csv": {
        "text": S,
        "subject": "Norvane",
        "subject_type": "ORG",
        "relation": "acquired",
        "object": "Teltrix",
        "object_type": "ORG",
    },
}


def triples(annotations):
    return [
        (triple.subject.start, triple.subject.end, triple.relation, *triple.object.places[0])
        for document in annotations.documents
        for triple in document.triples
    ]


def losses(annotations):
    return [(lost.cause, lost.triples) for lost in annotations.lost]


@pytest.mark.parametrize("container", ["lines", "array", "dataset"])
@pytest.mark.parametrize("name", ROWS)
def test_every_format_gives_the_same_document(save, name, container):
    rows = [ROWS[name]]
    if container == "dataset":
        import datasets

        if name == "dygie":
            # Arrow has no list of mixed types, so such datasets hold the numbers as strings.
            rows = json.loads(json.dumps(rows), parse_int=str)
        source = datasets.Dataset.from_list(rows)
    else:
        source = save(rows if container == "lines" else json.dumps(rows, indent=2), "data.txt")
    annotations = read_annotations(source)
    [document] = annotations.documents
    type_ = None if name == "casrel" else "ORG"
    assert annotations.format == name
    assert document.text == S
    assert triples(annotations) == [(0, 7, "acquired", 15, 22)]
    assert [(e.text, e.type) for e in document.entities] == [("Norvane", type_), ("Teltrix", type_)]
    assert document.entities == (document.triples[0].subject, document.triples[0].object)
    assert not annotations.notes
    assert read_annotations(source, format=name.upper()).documents == [document]


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


@pytest.mark.parametrize("name", ROWS)
def test_a_wrong_value_anywhere_is_read_or_reported_and_never_crashes(name):
    outcomes = set()
    for path in list(paths(ROWS[name]))[1:]:
        for value in (None, True, -1, 10**400, 0.5, float("nan"), "", "x", [], [[]], {}, {"a": 1}):
            parent = row = copy.deepcopy(ROWS[name])
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = value
            annotations = read_annotations([ROWS[name], row], skip_invalid=True)
            outcomes.add(Cause.MALFORMED in annotations.notes)
            for document in annotations.documents:
                assert all(document.text[e.start : e.end] == e.text for e in document.entities)
    assert outcomes == {True, False}


def test_insisting_on_the_wrong_format_names_the_right_one(refusal):
    message = refusal([ROWS["casrel"]], format="duie")
    assert "spo_list is missing; the row looks like the casrel format" in message


def test_copyre_pairs_labelled_none_are_not_triples():
    row = copy.deepcopy(ROWS["copyre"])
    row["relationMentions"][0]["label"] = "None"
    annotations = read_annotations([row])
    assert (triples(annotations), annotations.notes) == ([], {Cause.NO_RELATION: 1})
    assert len(annotations.documents[0].entities) == 2


@pytest.mark.parametrize("index", [-1, 2])
def test_spert_refuses_an_index_outside_its_entities(refusal, index):
    row = ROWS["spert"] | {"relations": [{"type": "r", "head": 0, "tail": index}]}
    assert f"relations[0].tail is {index}" in refusal([row])


def test_dygie_gives_a_text_per_sentence_and_counts_what_crosses_them():
    row = {
        "doc_key": "d",
        "sentences": [["Calm", "day"], [], WORDS],
        "relations": [[[0, 1, 2, 2, "before"]], [], [[2, 2, 4, 5, "acquired"]]],
        "events": [[], [], [[[3, "Buy"], [2, 2, "Buyer"]]]],
        "clusters": [[[0, 0], [2, 2]]],
    }
    annotations = read_annotations([row])
    assert [d.id for d in annotations.documents] == ["d#1", "d#2", "d#3"]
    assert triples(annotations) == [(0, 7, "acquired", 15, 24)]
    assert losses(annotations) == [(Cause.CROSS_SENTENCE, 1), (Cause.EVENT, 0)]
    assert annotations.notes[Cause.COREFERENCE] == 1


def test_tplinker_entities_with_wrong_spans_are_found_by_their_text():
    listed = [{"text": "Teltrix", "type": "DEFAULT", "char_span": [0, 7]}]
    annotations = read_annotations([ROWS["tplinker"] | {"entity_list": listed}])
    assert [(e.start, e.type) for e in annotations.documents[0].entities] == [(0, None), (15, None)]
    assert annotations.notes == {Cause.WRONG_OFFSETS: 1}


def test_duie_reads_both_versions_and_counts_extra_slots():
    first = {"subject": "星澜", "predicate": "推出", "object": "X9", "object_type": "产品"}
    second = first | {"object": {"@value": "手机", "onDate": "2031年", "inWork": None}}
    annotations = read_annotations([{"text": "星澜2031年推出X9手机", "spo_list": [first, second]}])
    assert triples(annotations) == [(0, 2, "推出", 9, 11), (0, 2, "推出", 11, 13)]
    assert losses(annotations) == [(Cause.EXTRA_SLOT, 0)]


@pytest.mark.parametrize("tool", ["doccano", "label-studio"])
@pytest.mark.parametrize(
    ("prefix", "counted"), [("📈 ", 3), ("📈 ", 2), ("a\r\nb\r\n", 4), ("a\r\nb\r\n", 6)]
)
def test_offsets_from_browsers_become_python_offsets(tool, prefix, counted):
    subject, object_ = (counted, counted + 7), (counted + 15, counted + 22)
    regions = region("a", *subject, "Norvane"), region("b", *object_, "Teltrix")
    text, n = prefix + S, len(prefix)
    row = (
        doccano(text, subject, object_) if tool == "doccano" else task(*regions, arrow(), text=text)
    )
    annotations = read_annotations([row])
    assert triples(annotations) == [(n, n + 7, "acquired", n + 15, n + 22)]
    assert annotations.notes[Cause.RECOUNTED] == (0 if counted == n else 2)


@given(st.text("a青📈\u0301 ", max_size=8))
def test_doccano_offsets_are_utf16_where_nothing_says_otherwise(prefix):
    text = f"{prefix}青禾收购犇淼了了了了了了了了"
    units = len(prefix.encode("utf-16-le")) // 2
    row = doccano(text, (units, units + 2), (units + 4, units + 6))
    [triple] = read_annotations([row]).documents[0].triples
    assert (triple.subject.text, triple.object.text) == ("青禾", "犇淼")


def test_doccano_refuses_a_relation_to_an_unknown_entity(refusal):
    row = ROWS["doccano"] | {"relations": [{"from_id": 7, "to_id": 9, "type": "r"}]}
    assert "relations[0].to_id: no entity has the id 9" in refusal([row])


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (arrow("left"), [(15, 22, "acquired", 0, 7)]),
        (arrow("bi"), [(0, 7, "acquired", 15, 22), (15, 22, "acquired", 0, 7)]),
        (arrow(labels=["x", "y"]), [(0, 7, "x", 15, 22), (0, 7, "y", 15, 22)]),
    ],
)
def test_label_studio_directions_and_labels(relation, expected):
    assert triples(read_annotations([task(relation, *REGIONS)])) == expected


def test_label_studio_counts_what_gives_no_triple():
    other = [{"id": "box", "type": "rectanglelabels"}, region("gap", 7, 8, " ")]
    arrows = [arrow(labels=[]), arrow(target="box"), arrow(target="gap")]
    rows = [task(*REGIONS, *other, *arrows), task(was_cancelled=True), {"data": {"text": S}}]
    annotations = read_annotations(rows)
    assert len(annotations.documents) == 1
    assert losses(annotations) == [
        (Cause.BLANK, 0),
        (Cause.UNLABELLED, 1),
        *[(Cause.NOT_A_SPAN, 1)] * 2,
        *[(Cause.NOT_ANNOTATED, 0)] * 2,
    ]


@pytest.mark.parametrize(("truth", "expected"), [(False, "new"), (True, "old")])
def test_label_studio_takes_the_ground_truth_or_else_the_latest(truth, expected):
    row = task(*REGIONS, arrow(labels=["new"]), updated_at="2031-04-06")
    old = task(*REGIONS, arrow(labels=["old"]), updated_at="2031-04-05", ground_truth=truth)
    row["annotations"] += old["annotations"]
    annotations = read_annotations([row])
    assert triples(annotations) == [(0, 7, expected, 15, 22)]
    assert losses(annotations) == [(Cause.OTHER_ANNOTATION, 0)]


def test_label_studio_finds_the_annotated_field():
    row = task(*REGIONS) | {"data": {"source": "wire", "body": S}}
    assert read_annotations([row]).documents[0].text == S
    with pytest.raises(TercetError, match="source, body"):
        read_annotations([task() | {"data": row["data"]}])


def test_label_studio_regions_may_hold_a_line_break():
    row = task(region("a", 0, 12, "Norvane\\nBank"), text="Norvane\nBank")
    assert read_annotations([row]).documents[0].entities[0].text == "Norvane\nBank"
