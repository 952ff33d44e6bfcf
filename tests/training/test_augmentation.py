"""A copy of a window keeps every label, on the right words."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import RECORDS, plain, quick_settings, record, tiny_config, tiny_tokenizer

import tercet
from tercet.data import read_annotations
from tercet.training.examples.augmentation import Augmenter
from tercet.training.examples.detokenising import apply_edits, attached_punctuation
from tercet.training.examples.encoding import encode_documents
from tercet.training.examples.sizing import config_for
from tercet.training.examples.tokens import TokenCache

TOKENISED = record("` ` Orbis , ' ' he said , bought Teltrix.", ("Orbis", "acquired", "Teltrix."))
UNTYPED = [{"text": r["text"], "triples": sorted(plain(r["triples"]))} for r in RECORDS]
CHINESE = [
    record("星澜收购了犇淼。", ("星澜", "acquired", "犇淼")),
    record("鑫垚科技收购了青禾市医院。", ("鑫垚科技", "acquired", "青禾市医院")),
]


def augmenter(records, is_older=False, **options):
    documents, tokenizer = read_annotations(records).documents, tiny_tokenizer()
    config = config_for(documents, tercet.SPNConfig, tiny_config(), tokenizer, options)
    examples, passages = encode_documents(documents, tokenizer, config, TokenCache())
    return Augmenter(passages, examples, tokenizer, config, is_older), examples


def words(example, first, last):
    return tuple(example["input_ids"][first : last + 1].tolist())


def names(examples):
    return {words(e, *row[:2]) for e in examples for row in e["entity_labels"]}


def relations(examples):
    return sorted(r for e in examples for r, _ in {row[4:] for row in e["triple_labels"]})


@pytest.mark.parametrize("records", [RECORDS, UNTYPED, CHINESE], ids=["typed", "untyped", "zh"])
@pytest.mark.parametrize("split_sentences", [False, True])
def test_copies_vary_and_keep_their_labels(records, split_sentences):
    augment, originals = augmenter(records, split_sentences=split_sentences)
    positions, seen = list(range(len(originals))), set()

    @given(st.text(max_size=3))
    def check(seed):
        copies = augment(positions, seed)
        assert Counter(relations(copies)) >= Counter(relations(originals))
        assert names(copies) <= names(originals)
        for copy, again in zip(copies, augment(positions, seed), strict=True):
            assert words(copy, 0, 99) == words(again, 0, 99)
            spans = {row[:2] for row in copy["entity_labels"]}
            assert all({row[:2], row[2:4]} <= spans for row in copy["triple_labels"])
            seen.add(words(copy, 0, 99))

    check()
    assert len(seen) > 2 * len(originals)
    assert max(map(len, seen)) > max(example["length"] for example in originals) + 4


def test_names_are_swapped_less_as_the_data_grows(monkeypatch):
    def swapped(few_facts):
        monkeypatch.setattr("tercet.training.examples.augmentation.FEW_FACTS", few_facts)
        augment, originals = augmenter(RECORDS * 4)
        copies = [augment([0], str(seed)) for seed in range(200)]
        return sum(not names(originals[:1]) <= names(copy) for copy in copies)

    assert swapped(20) == swapped(1500) > 4 * swapped(2) > 0


@pytest.mark.parametrize("is_older", [False, True])
def test_a_name_keeps_its_roles_but_in_an_older_run(is_older):
    types = dict.fromkeys(["Aldport", "Marlow", "Orbis", "Norvane"], "PLACE")
    pairs = [("Aldport", "Marlow"), ("Orbis", "Norvane")]
    records = [record(f"{a}, in {b}", (a, "in", b), types=types) for a, b in pairs]
    augment, _ = augmenter(records, is_older)
    copies = [copy for seed in range(100) for copy in augment([0], str(seed))]
    subjects = {words(copy, *row[:2]) for copy in copies for row in copy["triple_labels"]}
    assert set(map(tiny_tokenizer().decode, subjects)) == (
        {"Aldport", "Orbis", "Norvane"} if is_older else {"Aldport", "Orbis"}
    )


@pytest.mark.parametrize("is_older", [False, True])
def test_denials_join_the_steps_but_of_an_older_run(is_older):
    augment, _ = augmenter(RECORDS[:3], is_older)
    copies = [copy for seed in range(30) for copy in augment(range(3), str(seed))]
    assert any(not copy["triple_labels"] for copy in copies) != is_older


def test_joining_never_passes_the_window_or_the_queries():
    augment, _ = augmenter(RECORDS, split_sentences=False, window_size=16)
    assert max(e["length"] for seed in range(40) for e in augment(range(5), str(seed))) <= 16
    augment, _ = augmenter(RECORDS, split_sentences=False, num_queries=2)
    assert max(len(relations([e])) for seed in range(40) for e in augment(range(5), str(seed))) == 2


def test_the_stop_that_tokenised_gold_takes_in_is_left_to_a_rule(tiny_encoder, tmp_path):
    augment, _ = augmenter([TOKENISED])
    copies = [copy for seed in range(20) for copy in augment([0], str(seed))]
    decode = tiny_tokenizer().decode
    assert {decode(words(copy, 1, 1)) for copy in copies} == {'"', "`"}
    assert set(map(decode, names(copies))) == {"Orbis", "Teltrix"}

    settings = quick_settings(tiny_encoder, epochs=4, batch_size=2)
    extract = tercet.train([TOKENISED] * 30, tmp_path, validation=[TOKENISED], **settings)
    assert plain(extract(TOKENISED["text"])) == {("Orbis", "acquired", "Teltrix.")}
    assert plain(extract('"Orbis," he said, bought Teltrix.')) == {("Orbis", "acquired", "Teltrix")}


def test_tokenised_text_is_typed_as_people_do():
    text = "` ` Lark 's firm -LRB- $ 5 , or 3 % -RRB- is n't O 'Lark , ' ' he said of \" it \" ."
    typed, _ = apply_edits(text, [], attached_punctuation(text))
    assert typed == '"Lark\'s firm ($5, or 3%) isn\'t O\'Lark," he said of "it".'


@given(st.lists(st.sampled_from([*'ab,.()"', "'s", "``", "''"]), min_size=1, max_size=9), st.data())
def test_a_span_keeps_its_letters_through_detokenising(tokens, data):
    first = data.draw(st.integers(0, len(tokens) - 1))
    last = data.draw(st.integers(first, len(tokens) - 1))
    text, end = " ".join(tokens), len(" ".join(tokens[: last + 1]))
    start = end - len(" ".join(tokens[first : last + 1]))
    typed, [(a, b)] = apply_edits(text, [(start, end)], attached_punctuation(text))
    assert list(filter(str.isalpha, typed[a:b])) == list(filter(str.isalpha, text[start:end]))
