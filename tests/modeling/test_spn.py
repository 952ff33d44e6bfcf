from itertools import permutations
from math import log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import RECORDS, SMALL_HEADS, tiny_tokenizer

import tercet
from tercet.modeling.spn.modeling_spn import SPNOutput, best_spans
from tercet.modeling.spn.spn_layers import QuerySeeder
from tercet.modeling.spn.spn_loss import gold_log_probs, match, matching_costs, set_loss

seeds = st.integers(0, 10_000)


def worked_example():
    """The example of the paper's section on the loss, with its two misprints mended."""
    relations = [[0.1, 0.3, 0.4, 0.2], [0.5, 0.25, 0.15, 0.1], [0.1, 0.3, 0.4, 0.2]]
    positions = [0, 1, 6, 12, 13]
    tenths = [
        [[9, 1, 0, 0, 0], [2, 8, 0, 0, 0], [1, 1, 7, 1, 0], [0, 1, 6, 1, 2]],
        [[1, 0, 8, 1, 0], [2, 3, 5, 0, 0], [2, 1, 2, 5, 0], [0, 4, 3, 0, 3]],
        [[4, 0, 5, 1, 0], [1, 4, 5, 0, 0], [3, 1, 0, 6, 0], [0, 2, 4, 0, 4]],
    ]
    pointers = torch.full((3, 4, 15), 1e-12)
    pointers[..., positions] += torch.tensor(tenths) / 10
    gold = torch.tensor([[[6, 6, 12, 13, 0, 0], [0, 1, 6, 6, 1, 1]]])
    return torch.tensor([relations]).log(), pointers[None].log(), gold


def test_worked_example_of_the_paper():
    relations, pointers, gold = worked_example()
    costs = matching_costs(gold_log_probs(relations, pointers, gold))
    expected = torch.tensor([[-0.4, -2.6, -2.1], [-3.3, -1.15, -1.5]])
    torch.testing.assert_close(costs[0].T, expected)
    assert match(costs, gold[..., 5]).tolist() == [[1, 0, -1]]
    assert set_loss(relations, pointers, gold, 1.0).item() == pytest.approx(7.51597, abs=1e-4)


def test_the_authors_means_on_the_worked_example():
    relations = -(log(0.3) + log(0.5) + 0.25 * log(0.2)) / 2.25
    subjects, objects = -log(0.9 * 0.8 * 0.8 * 0.5) / 4, -log(0.7 * 0.6 * 0.5 * 0.3) / 4
    loss = set_loss(*worked_example(), 0.25, mean=True)
    assert loss.item() == pytest.approx(relations + 2 * subjects + 2 * objects, abs=1e-4)


def test_a_fixed_order_gives_each_triple_to_the_query_of_its_number():
    relations, pointers, gold = worked_example()
    turned = torch.cat([gold.flip(1)[..., :5], gold[..., 5:]], dim=-1)
    assert set_loss(relations, pointers, turned, 1.0, in_order=True).item() == pytest.approx(
        7.51597
    )
    assert set_loss(relations, pointers, gold, 1.0, in_order=True) > 50


def proposals(count, gold=None):
    """Three tokens and two relations. A seed's probability is link * subject * object."""
    links = torch.full((3, 3), 0.01)
    links[0, 1], links[0, 2], links[2, 1] = 0.9, 0.5, 0.8
    roles = torch.full((3, 2, 4), 0.99)  # Where arguments end must not count.
    roles[..., 0] = torch.tensor([[0.8, 0.4], [0.1, 0.1], [0.1, 0.6]])
    roles[..., 2] = torch.tensor([[0.1, 0.1], [0.9, 0.5], [0.2, 0.7]])
    found, scores = QuerySeeder.propose(roles.logit()[None], links.logit()[None], count, gold)
    return found[0].tolist(), scores[0].exp().tolist()


def test_seeds_are_the_likeliest_starts_and_relations():
    found, scores = proposals(4)
    assert found == [[0, 1, 0], [2, 1, 1], [0, 1, 1], [0, 2, 1]]
    assert scores == pytest.approx([0.648, 0.24, 0.18, 0.14], rel=1e-4)


def test_the_first_candidate_of_a_gold_fact_is_a_seed_however_unlikely():
    gold = torch.tensor([[[1, 1, 0, 0, 1, 0], [2, 2, 0, 0, 1, 0], [-1] * 6]])
    found, scores = proposals(3, gold)
    assert found == [[1, 0, 1], [0, 1, 0], [2, 1, 1]]
    assert scores == pytest.approx([0.0001, 0.648, 0.24], rel=1e-4)


def run_spn(encoder, **options):
    torch.manual_seed(0)
    model = tercet.SPNForTripleExtraction.from_encoder(
        encoder, ["acquired", "based_in"], **SMALL_HEADS["spn"] | options
    )
    examples = tercet.make_examples(RECORDS, tiny_tokenizer(), model)
    return model, model(**tercet.TripleCollator()(list(examples)))


@pytest.mark.parametrize(
    "option",
    [
        {"seed_bias": 0},
        {"seed_odds": False},
        {"decoder_layers": 0, "decoder_size": 16},
        {"matching": "fixed"},
        {"set_loss": "mean"},
        {"query_norm": True},
    ],
    ids=str,
)
def test_each_option_changes_the_loss_and_leaves_no_weight_unused(tiny_encoder, option):
    queries = "learned" if "query_norm" in option else "seeded"
    _, plain = run_spn(tiny_encoder, queries=queries)
    model, changed = run_spn(tiny_encoder, queries=queries, **option)
    assert abs(plain.loss - changed.loss) > 0.01
    changed.loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.parametrize("seed_odds", [True, False])
def test_a_seeds_odds_reach_its_query_and_the_set_loss_reaches_the_seed(tiny_encoder, seed_odds):
    model, _ = run_spn(tiny_encoder, seed_odds=seed_odds)
    batch = tercet.TripleCollator()(list(tercet.make_examples(RECORDS, tiny_tokenizer(), model)))
    before = model.eval()(**batch)
    before.relation_logits[:, 0, -1].sum().backward()
    assert (model.seeder.roles.weight.grad is not None) == seed_odds
    with torch.no_grad():
        model.seeder.links.single.bias -= 10  # Every seed grows less likely.
        after = model(**batch)
    best = [
        output.relation_logits[:, 0].softmax(-1)[:, -1].logit(1e-30) for output in (before, after)
    ]
    assert bool((best[1] > best[0] + 5).all()) == seed_odds


def test_drop_none_drops_a_query_whose_likeliest_class_is_none(tiny_encoder):
    model, _ = run_spn(tiny_encoder, queries="learned", entity_head=False)
    output = SPNOutput(
        relation_logits=torch.tensor([[[0.4, 0.3, 0.3], [0.1, 0.42, 0.48]]]).log(),
        pointer_logits=torch.zeros(1, 2, 4, 3),
    )
    assert model.decode(output, 0.0).scores.tolist() == pytest.approx([0.4, 0.42])
    model.config.drop_none = True
    assert model.decode(output, 0.0).scores.tolist() == pytest.approx([0.4])


@given(seeds, st.integers(1, 5), st.integers(1, 5))
def test_match_is_as_cheap_as_brute_force(seed, queries, facts):
    costs = torch.rand(queries, facts, generator=torch.manual_seed(seed))
    matched = match(costs[None], torch.arange(facts)[None])[0].tolist()
    pairs = [(query, fact) for query, fact in enumerate(matched) if fact >= 0]
    assert len({fact for _, fact in pairs}) == len(pairs) == min(queries, facts)
    table = (costs if queries <= facts else costs.T).tolist()
    cheapest = min(
        sum(row[column] for row, column in zip(table, columns, strict=True))
        for columns in permutations(range(len(table[0])), len(table))
    )
    assert sum(costs[pair].item() for pair in pairs) == pytest.approx(cheapest)


@given(seeds, st.permutations(range(4)))
def test_gold_order_cannot_change_the_set_loss(seed, order):
    torch.manual_seed(seed)
    relations, pointers = torch.randn(1, 6, 4), torch.randn(1, 6, 4, 9)
    rows = torch.cat([torch.randint(9, (4, 4)), torch.randint(3, (4, 1))], dim=1)
    first, second = (
        set_loss(relations, pointers, torch.cat([r, torch.arange(4)[:, None]], 1)[None], 0.25)
        for r in (rows, rows[order])
    )
    torch.testing.assert_close(first, second)


def test_gold_order_cannot_change_the_whole_loss_in_training(tiny_encoder):
    model = tercet.SPNForTripleExtraction.from_encoder(
        tiny_encoder, ["acquired", "based_in"], ["ORG", "PLACE"], **SMALL_HEADS["spn"]
    )
    turned = RECORDS[3] | {"triples": RECORDS[3]["triples"][::-1]}
    examples = tercet.make_examples([RECORDS[3], turned], tiny_tokenizer(), model)
    assert examples[0]["triple_labels"] != examples[1]["triple_labels"]
    torch.testing.assert_close(*(model(**tercet.TripleCollator()([e])).loss for e in examples))


def test_a_fact_with_two_places_takes_one_query_and_their_summed_probability():
    pointers = torch.tensor([[0.3, 0.7, 0], [0.3, 0.7, 0], [0, 0, 1], [0, 0, 1]]) + 1e-12
    relations = torch.tensor([[[1, 1e-12], [1e-12, 1]]])
    gold = torch.tensor([[[0, 0, 2, 2, 0, 0], [1, 1, 2, 2, 0, 0]]])
    loss = set_loss(relations.log(), pointers.log().expand(1, 2, -1, -1), gold, 1.0)
    assert (-loss).exp().item() == pytest.approx(0.3**2 + 0.7**2)


def test_a_cost_that_is_not_a_number_is_an_error():
    with pytest.raises(FloatingPointError):
        match(torch.tensor([[[float("nan")]]]), torch.tensor([[0]]))


@given(seeds, st.integers(1, 60))
def test_best_span_is_jointly_best_at_any_length(seed, tokens):
    starts, ends = torch.randn(2, tokens, generator=torch.manual_seed(seed))
    spans = [(start, end) for end in range(tokens) for start in range(end + 1)]
    sums = (starts[:, None] + ends).tolist()
    assert tuple(map(int, best_spans(starts, ends))) == max(spans, key=lambda s: sums[s[0]][s[1]])


@torch.no_grad()
def test_skipping_hopeless_windows_changes_no_triple(trained_spn):
    extract = tercet.load(trained_spn)
    model, calm = extract.backend.model, RECORDS[-1]["text"]
    texts = [calm, *(record["text"] for record in RECORDS), RECORDS[0]["text"], calm]
    batch = extract.backend.tensors(extract.batch(extract.windower(texts)))
    whole, sizes = model(**batch), []
    model.relation_head.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    for threshold in (0, 0.01, 0.1, 0.5, 1):
        found = model.decode(model(**batch, threshold=threshold), threshold)
        torch.testing.assert_close(found, model.decode(whole, threshold))
    assert (sizes[0], sizes[-2], sizes[-1]) == (8, 6, 1)
