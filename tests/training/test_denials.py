"""A rewording takes away the facts that it denies, and no other."""

import random

import pytest
from tiny import record

from tercet.data import read_annotations
from tercet.training.examples.denials import Denier
from tercet.training.examples.passage import Passage
from tercet.training.examples.verbs import read_verb

WORDS = {"acquire", "base", "operate", "operating", "supply", "supplying", "plan", "planning"}
WORDS |= {"found", "official", "work", "working", "dock"}
TYPES = {"Orbis": "ORG", "Teltrix": "ORG", "Norvane": "ORG", "Aldport": "PLACE", "Ann": "PERSON"}
BOUGHT, BASED = ("Orbis", "acquired", "Teltrix"), ("Orbis", "based_in", "Aldport")
RELATIONS = ["acquired", "based_in", "plans_to_buy", "doesNotOwn", "r"]


def passage(text, *triples):
    [document] = read_annotations([record(text, *triples, types=TYPES)]).documents
    names = document.entities
    rows = [
        (names.index(t.subject), names.index(t.object), RELATIONS.index(t.relation), fact)
        for fact, t in enumerate(document.triples)
    ]
    types = [1 + sorted(set(TYPES.values())).index(name.type) for name in names]
    return Passage(text, [(name.start, name.end) for name in names], types, rows)


def facts(made):
    return {(made.names[s], RELATIONS[r], made.names[o]) for s, o, r, _ in made.triples}


def denials(source, *others):
    denier = Denier([source, *others], RELATIONS, WORDS.__contains__)
    made = [denier.denied(source, random.Random(seed)) for seed in range(400)]
    assert all(each.names == source.names for each in made if each)
    assert all({row[3] for row in e.triples} == set(range(e.facts)) for e in made if e)
    return {each.text: facts(each) for each in made if each}


@pytest.mark.parametrize(
    ("words", "base", "auxiliary"),
    [
        ("acquired it", "acquire", "did"),
        ("planned it", "plan", "did"),
        ("supplies it", "supply", "does"),
        ("bought it", "buy", "did"),
        ("has taken", "take", "has"),
        ("has offices", "have", "does"),
        ("was sold", "be", "was"),
    ],
)
def test_a_verb_is_read(words, base, auxiliary):
    verb = read_verb(*words.split(), WORDS.__contains__)
    assert (verb.base, verb.auxiliary) == (base, auxiliary)


def test_each_mood_is_made_and_states_nothing():
    made = denials(passage("Orbis bought Teltrix.", BOUGHT))
    wanted = ["Orbis did not buy", "Orbis plans to buy", "Orbis might buy", "Orbis denied buying"]
    assert {f"{text} Teltrix." for text in wanted} < made.keys()
    assert "Reports that Orbis bought Teltrix are false." in made
    assert not any(made.values())


def test_only_the_reworded_verbs_facts_go():
    made = denials(passage("Orbis, based in Aldport, bought Teltrix.", BOUGHT, BASED))
    assert made["Orbis, based in Aldport, never bought Teltrix."] == {BASED}
    assert all(left == {BASED} for left in made.values())
    made = denials(passage("Orbis is based in Aldport and has bought Teltrix.", BASED, BOUGHT))
    assert made["Orbis is based in Aldport and has not bought Teltrix."] == {BASED}
    assert all(text.startswith("Orbis is based in Aldport") for text in made)


@pytest.mark.parametrize(
    ("text", "triple"),
    [
        ("Teltrix, acquired by Orbis, docked.", BOUGHT),
        ("Orbis officials in Aldport spoke.", BASED),
        ("Orbis left their home in Aldport.", BASED),
        ("Orbis收购了Teltrix。", BOUGHT),
    ],
)
def test_a_fact_that_would_outlive_the_denial_is_left_alone(text, triple):
    assert not denials(passage(text, triple))


@pytest.mark.parametrize(
    ("other", "spared", "taught"),
    [
        ([("Norvane eyes Orbis.", "plans_to_buy")], "plans to", "did not"),
        ([("Norvane lacks Orbis.", "doesNotOwn")], "did not", "plans to"),
        ([("Norvane is in talks to buy Orbis.", "r")] * 2, "plans to", "did not"),
    ],
    ids=["a plan by name", "a denial by name", "a plan by its texts"],
)
def test_a_mood_that_the_data_labels_is_not_taught_as_empty(other, spared, taught):
    others = [passage(text, ("Norvane", relation, "Orbis")) for text, relation in other]
    made = denials(passage("Orbis bought Teltrix.", BOUGHT), *others)
    assert f"Orbis {taught} buy Teltrix." in made
    assert f"Orbis {spared} buy Teltrix." not in made
    between_other_types = denials(passage("Orbis operates in Aldport.", BASED), *others)
    assert any(spared.replace("did", "does") in text for text in between_other_types)


@pytest.mark.parametrize(
    ("text", "triple", "one"),
    [
        ("Orbis bought Teltrix.", BOUGHT, "Orbis, which bought Teltrix, refused"),
        ("Orbis, of Aldport, docked at noon.", BASED, "Orbis, of Aldport, did not"),
    ],
)
def test_a_fact_stays_beside_a_denial(text, triple, one):
    source = passage(text, triple)
    denier = Denier([source], RELATIONS, WORDS.__contains__)
    made = [denier.beside(source, random.Random(seed)) for seed in range(2000)]
    assert all(facts(each) == {triple} for each in made)
    assert any(each.text.startswith(one) for each in made)
