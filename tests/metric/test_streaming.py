import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tercet.core.document import Document, Entity, Triple
from tercet.data.disk_list import on_disk
from tercet.errors import TercetError
from tercet.metric import MODES, compare, f1_interval, score
from tercet.metric.pairing import iter_pairs
from tercet.metric.scorer import Scorer

TEXT = "Orbis sued Velmar. Orbis won 📈"
entities = st.builds(
    lambda span, **more: Entity(TEXT[slice(*span)], *span, **more),
    st.sampled_from([(0, 5), (11, 17), (19, 24), (0, 10)]),
    type=st.sampled_from(["PER", "ORG"]),
    alternatives=st.sampled_from([(), ((19, 24),)]),
    entity=st.sampled_from([None, "e1"]),
)
triples = st.builds(Triple, entities, st.sampled_from("rs"), entities, st.none() | st.floats(0, 1))
documents = st.builds(
    Document,
    st.just(TEXT),
    st.lists(triples, max_size=3).map(tuple),
    st.lists(entities, max_size=2).map(tuple),
    st.sampled_from([None, 7, "7", 2**70]),
    st.just("caf\udce9.jsonl, line 1"),
)


@settings(max_examples=12)
@given(st.lists(st.tuples(*[documents] * 3), min_size=1, max_size=3), st.sampled_from(MODES))
def test_the_scorer_gives_what_the_functions_give(texts, mode):
    scorer = Scorer(mode)
    for text in texts:
        scorer.add(*text)
    found, gold, other = ([each.to_record() for each in side] for side in zip(*texts, strict=True))
    expected = {
        **score(found, gold, mode, left_out=2),
        "f1_interval": f1_interval(found, gold, mode, left_out=2),
        "comparison": compare(found, other, gold, mode, left_out=2),
    }
    assert scorer.scores(2) == json.loads(json.dumps(expected))
    assert score(*list(zip(*texts, strict=True))[:2], mode) == score(found, gold, mode)


@given(st.lists(documents, max_size=3))
def test_a_disk_list_gives_back_what_it_was_given(given):
    with on_disk(given) as stored:
        assert list(stored) == given


@given(st.lists(st.sampled_from("ab"), max_size=6), st.data())
def test_any_order_pairs_by_id_and_an_unfinished_file_pairs_what_it_has(texts, data):
    gold = [Document(text, id=number) for number, text in enumerate(texts)]
    found = data.draw(st.permutations(gold))[: data.draw(st.integers(0, len(gold)))]

    def pairs(partial):
        return list(iter_pairs(gold, found, allow_missing=partial))

    assert pairs(True) == [(each, each) for each in gold if each in found]
    if len(found) < len(gold):
        with pytest.raises(TercetError, match=f"has {len(found)} rec.* the gold has {len(gold)}"):
            pairs(False)


@pytest.mark.parametrize("order", [1, -1])
def test_pairing_holds_no_texts(order):
    def stream(order):
        return (Document(f"{number:10000}", id=number) for number in range(500)[::order])

    tracemalloc.start()
    pairs = iter_pairs(stream(1), stream(order))
    assert sum(found == gold for found, gold in pairs) == 500
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 10_000 / 10
