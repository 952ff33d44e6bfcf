"""A schema as a model, on stock models whose answers are known."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tercet
from tercet.schema.names import for_ner
from tercet.schema.wording import fill, wordings_of_name

SCHEMA = """\
relations:
  acquired:
    subject: ORG
    object: ORG
    says: ["{subject} bought {object}.", "{subject} got {object}"]
  leads: {subject: Person, object: ORG}
  based_in: {subject: ORG, object: TOWN}
  makes: {subject: ORG, object: PRODUCT}
"""


@pytest.fixture(scope="module")
def extract(literal):
    return literal(SCHEMA)


def facts(triples):
    return [(t["subject"]["text"], t["relation"], t["object"]["text"]) for t in triples]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Norvane bought Teltrix.", [("Norvane", "acquired", "Teltrix")]),
        ("Norvane got Teltrix.", [("Norvane", "acquired", "Teltrix")]),
        ("Norvane met Teltrix.", []),
        ("Norvane bought Marlow.", []),
        ("- **Norvane** bought\n  [Teltrix](a.html)", [("Norvane", "acquired", "Teltrix")]),
        ("Haldrex rose. NORVANE bought TELTRIX", [("NORVANE", "acquired", "TELTRIX")]),
        ("Norvane, Inc. bought Teltrix.", [("Norvane, Inc.", "acquired", "Teltrix")]),
        ("Norvane bought Teltrix of late.", [("Norvane", "acquired", "Teltrix")]),
        ("Dr. Belisar leads Norvane.", [("Dr. Belisar", "leads", "Norvane")]),
        ("Dr. Anko Belisar leads Norvane.", [("Anko Belisar", "leads", "Norvane")]),
        ("Jean-Luc Belisar leads Norvane.", [("Jean-Luc Belisar", "leads", "Norvane")]),
        ("Norvane is based in Marlow.", [("Norvane", "based_in", "Marlow")]),
        (
            "Norvane makes the pumps, noise and steel pipes.",
            [("Norvane", "makes", "pumps"), ("Norvane", "makes", "steel pipes")],
        ),
    ],
)
def test_a_sentence_gives_what_it_states(extract, text, expected):
    assert facts(extract(text)) == expected


def test_a_record_has_offsets_types_and_scores(extract):
    record = extract("📈 Calm. Anko met Haldrex. Norvane is based in Marlow.", return_entities=True)
    assert [(e["start"], e["end"], e["type"]) for e in record["entities"]] == [
        *((8, 12, "Person"), (17, 24, "ORG"), (26, 33, "ORG"), (46, 52, "TOWN"))
    ]
    [triple] = record["triples"]
    assert [triple["subject"], triple["object"]] == record["entities"][2:]
    assert triple["score"] == pytest.approx(0.8254, abs=1e-4)
    assert (
        extract(record["text"], threshold=0.9) == extract(record["text"], relations="leads") == []
    )


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Norvane grew. It bought Teltrix.", 0),
        ("Norvane grew. Sales rose. Last year, the company bought Teltrix.", 0),
        ("Haldrex fell. Norvane grew. It is rich. It bought Teltrix.", 14),
        ("Norvane grew. Sales rose. Costs fell. Staff left. It bought Teltrix.", None),
        ('Norvane grew. "Fine," said Anko at Haldrex. It bought Teltrix.', None),
        ("Anko Belisar spoke. He leads Teltrix.", 0),
        ("Anko met Jean. He leads Teltrix.", None),
    ],
)
def test_a_pronoun_stands_for_the_name_that_the_text_is_about(extract, text, subject):
    assert [t["subject"]["start"] for t in extract(text)] == [subject] * (subject is not None)


def test_a_pronoun_never_reaches_into_another_document(extract):
    assert extract(["Norvane grew.", "It bought Teltrix."]) == [[], []]


def test_without_types_every_pair_is_tried(literal):
    [triple] = literal("relations:\n  visited:\n")("Anko visited Marlow.")
    assert triple["subject"] == {"text": "Anko", "start": 0, "end": 4}
    assert triple["object"] == {"text": "Marlow", "start": 13, "end": 19}


def test_the_pairs_of_a_long_list_grow_as_it_does(literal):
    def judged(names):
        extract = literal("relations: {met: {subject: ORG, object: PERSON}}")
        extract("Norvane with Anko with " * names)
        return len(extract.backend.judged)

    assert 0 < judged(400) < 2.1 * judged(200)


@given(
    st.lists(
        st.sampled_from(
            [
                "Norvane",
                "Teltrix",
                " bought ",
                " makes ",
                "It",
                ". ",
                "\n",
                "**",
                "📈",
                ",",
                "-",
                " ",
            ]
        ),
        max_size=80,
    ).map("".join)
)
def test_every_mention_is_a_piece_of_the_text(extract, text):
    assert len(for_ner(text.upper())) == len(text.upper())
    [document] = extract.documents([text], extract.options())
    assert set(document.arguments) <= set(document.entities)
    assert all(e.text == text[e.start : e.end] == e.text.strip() != "" for e in document.entities)


def test_a_type_that_finds_nothing_is_named(literal, caplog):
    tercet.predict(literal(SCHEMA), ["Anko leads Norvane.", "Norvane is based in Marlow."])
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "PRODUCT (a product) was found in 2 sentences" in warning


def test_check_shows_each_relation_on_a_sample(literal):
    texts = [
        "Norvane bought Teltrix. Prices rose.",
        "Haldrex bought Marlow, then Anko, then Teltrix.",
    ]
    report = tercet.check(literal(SCHEMA + "threshold: 0.75"), unlabelled=texts)
    acquired = report.to_dict()["relations"]["acquired"]
    assert (report.sentences, acquired["count"]) == (3, 1)
    assert [row["subject"] for row in acquired["best"] + acquired["borderline"]] == [
        *("Norvane", "Haldrex")
    ]
    for line in (
        "leads: 0 triples",
        "says: X is based in Y.",
        "TOWN: a town, found by NER (place)",
    ):
        assert line in str(report)


def test_evaluate_gives_the_threshold_for_a_precision(extract):
    gold = [
        {"text": "Norvane bought Teltrix.", "triples": [["Norvane", "acquired", "Teltrix"]]},
        {"text": "Haldrex bought Marlow, to spite Teltrix.", "triples": []},
    ]
    assert tercet.evaluate(extract, gold)["precision"] == 0.5
    tuned = tercet.evaluate(extract, gold, precision=0.9)["tuned_on_this_data"]["for_precision"]
    assert (tuned["precision"], tuned["recall"]) == (1, 1)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("works_for", ["X works for Y."]),
        ("Work_For", ["X works for Y."]),
        ("BasedIn", ["X is based in Y."]),
        ("org:founded_by", ["X was founded by Y."]),
        ("BORN_IN", ["X was born in Y."]),
        ("subsidiary-of", ["X is a subsidiary of Y."]),
        ("is part of", ["X is part of Y."]),
        ("acquired", ["X acquired Y."]),
        ("treats", ["X treats Y."]),
        ("supply", ["X supplies Y.", "The supply of X is Y."]),
        ("place_of_birth", ["The place of birth of X is Y."]),
    ],
)
def test_a_name_gives_its_wordings(name, said):
    assert [fill(wording, "X", "Y") for wording in wordings_of_name(name)] == said


def test_braces_in_a_name_stay_text():
    assert fill("{subject} met {object} {0}", "{object}", r"\1") == r"{object} met \1 {0}"


def test_words_between_a_pair_lower_its_score(extract):
    [near], [far] = extract(["Norvane bought Teltrix.", "Norvane, after much ado, bought Teltrix."])
    assert far["score"] < near["score"]
