import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import tiny_tokenizer

from tercet.core.alignment import Aligner
from tercet.core.clusters import RECENT_CLUSTERS, cluster_rows, link
from tercet.core.document import Document, Entity, Triple
from tercet.core.merging import Merger
from tercet.core.names import NameCleaner
from tercet.core.tables import Decoded
from tercet.core.windowing import Windower


def linked(words, vectors, margin=0):
    starts = np.cumsum([0] + [len(word) + 1 for word in words]).tolist()
    spans = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    ids = link(
        " ".join(words), dict(zip(spans, np.array(vectors, dtype=float), strict=True)), margin
    )
    return [ids[span] for span in spans]


def test_a_like_vector_links_other_spellings_and_an_unlike_one_parts_the_same_spelling():
    words = ["Orbis", "it", "Marlow", "it"]
    assert linked(words, [[1, 0], [9, 1], [0, 1], [0, 1]]) == ["e0", "e0", "e1", "e1"]


def test_the_spelling_decides_where_the_vectors_are_unsure():
    assert linked(["Orbis", "ORBIS"], [[1, 0], [1, 3]]) == ["e0", "e0"]
    assert linked(["Orbis", "Aldport"], [[1, 0], [1, 3]]) == ["e0", "e1"]


def test_a_margin_holds_back_only_new_spellings():
    words, vectors = ["Ana Ruiz", "Ruiz", "Ana Ruiz"], [[1, 0], [1, 1], [1, -3]]
    assert linked(words[:2], vectors[:2], margin=1) == ["e0", "e0"]
    assert linked(words, vectors, margin=3) == ["e0", "e1", "e0"]


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ("Aldport", "Marlow", False),
        ("Ana Ruiz", "Ana Velden", False),
        ("Ana Ruiz", "Ruiz", True),
        ("MB", "Marlowe Bank", True),
        ("Orbis", "it", True),
        ("It", "Orbis", True),
    ],
)
def test_names_that_have_nothing_in_common_need_closer_vectors(first, second, joined):
    assert linked([first, second], [[1, 0], [1, 1]]) == ["e0", "e0" if joined else "e1"]
    assert linked([first, second], [[1, 0], [9, 1]]) == ["e0", "e0"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("# Orbis\n\nMarlow Bank was calm.", "Marlow Bank"),
        ("Orbis\r\n\r\nMarlow Bank was calm.", "Marlow Bank"),
        ("- Orbis\n- Marlow Bank\n- Norvane", "Marlow Bank"),
        ("Orbis Marlow\nBank was calm.", "Orbis Marlow\nBank"),
    ],
)
def test_a_name_does_not_run_on_from_a_heading_or_an_item_but_may_be_wrapped(text, name):
    [window] = Windower(tiny_tokenizer(), 64, read_layout=True)([text])
    merger = Merger([text], ["r"], [], NameCleaner())
    merger.add([window], Decoded(np.array([[0, 1, 3, 0]]), np.zeros((0, 8)), np.zeros(0)))
    assert [entity.text for entity in merger.documents()[0].entities] == [name]


@pytest.mark.parametrize(
    ("long", "short", "kept"),
    [
        ("Dr. Maria Velden", "Maria Velden", ["Maria Velden"]),
        ("Teltrix Inc.", "Teltrix Inc", ["Teltrix Inc"]),
        ("Aldport Airport", "Aldport", ["Aldport", "Aldport Airport"]),
    ],
)
def test_a_name_found_with_its_title_or_stop_and_without_gives_one_triple(long, short, kept):
    text = f"Orbis met {long} today"
    [window] = Windower(tiny_tokenizer(), 64, fine_tokens=True)([text])
    starts, ends = window.starts.tolist(), window.ends.tolist()

    def tokens(name):
        return starts.index(at := text.index(name), 1), ends.index(at + len(name)), 0

    rows = np.array([[0, *tokens("Orbis"), *tokens(name), 0] for name in (long, short)])
    merger = Merger([text], ["r"], [], NameCleaner())
    merger.add([window], Decoded(np.zeros((0, 4)), rows, np.array([0.8, 0.9])))
    [document] = merger.documents()
    assert [triple.object.text for triple in document.triples] == kept
    assert [entity.text for entity in document.entities] == ["Orbis", *kept]


def test_a_name_finds_its_thing_however_many_came_between():
    count = RECENT_CLUSTERS + 5
    vectors = np.eye(count)
    ids = linked([*(f"w{n}" for n in range(count)), "w0"], [*vectors, vectors[0]])
    assert ids == [*(f"e{n}" for n in range(count)), "e0"]


@given(st.lists(st.integers(0, 5), max_size=30))
def test_clean_vectors_give_back_their_things_in_order_of_first_mention(clusters):
    order = list(dict.fromkeys(clusters))
    ids = linked([f"w{n}" for n in range(len(clusters))], np.eye(6)[clusters])
    assert ids == [f"e{order.index(cluster)}" for cluster in clusters]


def test_cluster_rows_number_things_and_spellings():
    rows = cluster_rows(["Orbis", "it", "ORBIS", "it"], ["a", "a", "a", "b"])
    assert rows == [(0, 0), (0, 1), (0, 0), (3, 1)]


TEXT = "Orbis bought Norvane . Markets were calm . Orbis was based in Marlow"


def test_a_fact_may_be_learnt_at_any_mention_of_its_things():
    first, again = (Entity("Orbis", n, n + 5, entity="o") for n in (0, TEXT.rindex("Orbis")))
    bought = Entity("Norvane", 13, 20)
    document = Document(TEXT, (Triple(first, "r", bought),), (first, bought, again))
    windows = Windower(tiny_tokenizer(), 64)([TEXT])
    (plain,) = Aligner(["r"], [])(document, windows)
    (labels,) = Aligner(["r"], [], coreference=True)(document, windows)
    assert plain.triples == [(1, 1, 3, 3, 0, 0)]
    assert labels.triples == [(1, 1, 3, 3, 0, 0), (9, 9, 3, 3, 0, 0)]
    clusters = dict(zip((row[0] for row in labels.entities), labels.clusters, strict=True))
    assert clusters[1] == clusters[9] != clusters[3]


def test_merging_gives_a_fact_once_at_its_best_pair_across_windows():
    text = f"Orbis bought Norvane {'was ' * 30}Orbis bought Norvane ."
    first, *_, last = Windower(tiny_tokenizer(), 16)([text])
    merger = Merger([text], ["r"], [])
    for window, at, score in ((first, 1, 0.6), (last, 11, 0.9)):
        rows = np.array([[0, at, at, 0, at + 2, at + 2, 0, 0]])
        vectors = np.eye(300)[window.input_ids][None]
        merger.add([window], Decoded(np.zeros((0, 4)), rows, np.array([score]), vectors))
    (document,) = merger.documents()
    (triple,) = document.triples
    assert (triple.subject.start, triple.score) == (text.rindex("Orbis"), 0.9)
    assert [entity.entity for entity in document.entities] == ["e0", "e1", "e0", "e1"]


@given(st.lists(st.sampled_from(["Orbis", "Norvane", "was"]), max_size=40), st.booleans())
def test_the_closest_places_of_a_fact_are_taught(words, coreference):
    words = ["Orbis", "Norvane", *words]
    text = " ".join(words)
    starts = np.cumsum([0] + [len(word) + 1 for word in words]).tolist()
    at = {name: [n for n, word in enumerate(words) if word == name] for name in words[:2]}
    candidates = {name: [(starts[n], starts[n] + len(name)) for n in at[name]] for name in at}
    one, other = (Entity(name, *p[0], alternatives=tuple(p[1:])) for name, p in candidates.items())
    windows = Windower(tiny_tokenizer(), 64)([text])
    (labels,) = Aligner(["r"], [], coreference)(Document(text, (Triple(one, "r", other),)), windows)
    gaps = sorted(abs(s - o) for s in at["Orbis"] for o in at["Norvane"])
    assert [abs(row[0] - row[2]) for row in labels.triples] == gaps[: 64 if coreference else 16]
