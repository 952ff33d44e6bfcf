from itertools import product
from math import log

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import RECORDS, SMALL_HEADS, tiny_tokenizer
from transformers import AutoModel

import tercet
from tercet.modeling.sdn import modeling_sdn
from tercet.modeling.sdn.sdn_layers import TypeAttentionLSTM, TypeStates, run_together
from tercet.modeling.sdn.sdn_tags import best_tags, entities_of, flatten_entities, tags_of

SIZE, CELLS = 4, 3


def plain_lstm(lstm, inputs, direction, factored):
    """One direction of the paper's equations, a token and a type cell at a time."""

    def affine(gates, z):
        weight = torch.cat([gates.recurrent[:, direction], gates.input[:, direction]], dim=1)
        return (weight @ z + gates.bias[:, direction]).split(SIZE)

    hidden = memory = torch.zeros(SIZE)
    steps = []
    for x in inputs:
        z = torch.cat([hidden, x])
        candidate, write, show = affine(lstm.context_gates, z)
        memory = write.sigmoid() * candidate.tanh() + (1 - write.sigmoid()) * memory
        context = show.sigmoid() * memory.tanh()
        gates = [gate.sigmoid() for gate in affine(lstm.cell_gates, z)]
        if factored:
            keys = torch.stack([SIZE**0.5 * key * gates[0] for key in lstm.cells.keys])
            values = torch.stack([value * gates[1] for value in lstm.cells.values])
        else:
            keys, values = torch.stack(gates[0::2]), torch.stack(gates[1::2])
        hidden = context + (keys @ context / SIZE**0.5).softmax(0) @ values
        steps.append((hidden, context, keys))
    return [torch.stack(part) for part in zip(*steps, strict=True)]


@pytest.mark.parametrize("factored", [False, True])
def test_type_attention_lstm_follows_its_equations(factored):
    torch.manual_seed(0)
    lstm = TypeAttentionLSTM(5, SIZE, CELLS, factored).eval()
    for weight in lstm.parameters():
        torch.nn.init.normal_(weight, std=0.7)
    inputs, lengths = torch.randn(2, 6, 5), [6, 3]
    states = lstm(inputs, torch.arange(6) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        forward = plain_lstm(lstm, inputs[row, :length], 0, factored)
        backward = [p.flip(0) for p in plain_lstm(lstm, inputs[row, :length].flip(0), 1, factored)]
        hidden = torch.stack([forward[0], backward[0]])
        torch.testing.assert_close(states.hidden[:, row, :length], hidden)
        context, keys = (forward[1] + backward[1]) / 2, (forward[2] + backward[2]) / 2
        logits = torch.einsum("td,tnd->tn", context, keys) / SIZE**0.5
        torch.testing.assert_close(states.logits[row, :length], logits)


def random_lstms():
    torch.manual_seed(0)
    lstms = torch.nn.ModuleList(TypeAttentionLSTM(5, SIZE, count, True) for count in (2, 7))
    for weight in lstms.parameters():
        torch.nn.init.normal_(weight, std=0.7)
    return lstms


@pytest.mark.parametrize("lengths", [[6, 3, 1], [1]])
def test_the_training_loop_gives_the_outputs_and_gradients_of_the_plain_one(lengths):
    lstms = random_lstms().double()
    inputs = torch.randn(len(lengths), lengths[0], 5, dtype=torch.float64, requires_grad=True)
    mask = torch.arange(lengths[0]) < torch.tensor(lengths)[:, None]
    results = []
    for states in (
        [lstm(inputs, mask) for lstm in lstms.eval()],
        run_together(lstms.eval(), inputs, mask),
        run_together(lstms.train(), inputs, mask),
    ):
        outputs = [*states[0], *states[1]]
        torch.manual_seed(1)
        loss = sum((output * torch.randn(output.shape)).sum() for output in outputs)
        results.append([outputs, torch.autograd.grad(loss, [inputs, *lstms.parameters()])])
    torch.testing.assert_close(results[1:], results[:1] * 2)


def test_a_token_costs_the_training_loop_at_most_24_operations():
    def operations(tokens):
        inputs, mask = torch.randn(2, tokens, 5), torch.ones(2, tokens, dtype=torch.bool)
        with torch.profiler.profile() as profile:
            run_together(random_lstms(), inputs, mask)[1].logits.sum().backward()
        return sum(
            event.name.startswith("aten::")
            and not (event.cpu_parent and event.cpu_parent.name.startswith("aten::"))
            for event in profile.events()
        )

    assert 10 <= (operations(20) - operations(10)) / 10 <= 24


@pytest.mark.parametrize("type_cells", ["full", "factored"])
@torch.no_grad()
def test_cross_type_attention_on_small_numbers(tiny_encoder, type_cells, monkeypatch):
    """`h + softmax(h K^T / sqrt(4)) V`, with the other network's cells, for each direction."""
    model = tercet.SDNForRelationExtraction.from_encoder(
        tiny_encoder, ["r"], lstm_size=4, type_cells=type_cells, encoder_skip=False
    ).eval()
    (a, b, c, d), zero = torch.eye(4), torch.zeros(4)

    def fix(lstm, hidden, keys, values):
        keys, values = torch.stack(keys), torch.stack(values)
        gates = torch.stack([keys, values], dim=1).flatten()
        if type_cells == "factored":  # Gates of a half, and vectors that give the same cells.
            gates, lstm.cells.keys[:], lstm.cells.values[:] = (
                torch.full((8,), 0.5),
                keys,
                2 * values,
            )
        states = TypeStates(torch.stack(hidden)[:, None, None], gates[None, None], None)
        lstm.forward = lambda *_: states

    fix(model.entity_lstm, [2 * log(2) * a, 2 * log(2) * b], keys=[c, zero], values=[d, a])
    fix(model.relation_lstm, [2 * log(3) * c, zero], keys=[a, b, zero], values=[a, b, c])
    monkeypatch.setattr(modeling_sdn, "run_together", lambda lstms, *_: [each() for each in lstms])
    joint = []
    model.tagger.register_forward_pre_hook(lambda _, inputs: joint.extend(inputs))
    model(torch.tensor([[5]]))
    expected = [
        [2 * log(2) + 0.5, 0.25, 0.25, 0],  # Attention of 2:1:1
        [0.25, 2 * log(2) + 0.5, 0.25, 0],  # 1:2:1
        [0.25, 0, 2 * log(3), 0.75],  # 3:1
        [0.5, 0, 0, 0.5],  # 1:1
    ]
    torch.testing.assert_close(joint[0].view(4, 4), torch.tensor(expected))


def test_the_papers_pair_loss_is_a_plain_sum_and_its_l2_term_is_in_the_loss(tiny_encoder):
    model = tercet.SDNForRelationExtraction.from_encoder(
        tiny_encoder, ["acquired"], pair_tokens="all", **SMALL_HEADS["sdn"]
    )
    batch = tercet.TripleCollator()([tercet.make_examples(RECORDS[:1], tiny_tokenizer(), model)[0]])

    def loss(**options):
        model.config.update(options)
        return model(**batch).loss.item()

    others = loss(pair_loss=0)
    scaled, plain = loss(pair_loss=1) - others, loss(scale_pair_loss=False) - others
    assert plain == pytest.approx(scaled * 5**0.5, rel=1e-3)  # The sentence has five tokens.
    heads = [w for name, w in model.named_parameters() if not name.startswith("encoder.")]
    squares = sum(weight.square().sum().item() for weight in heads)
    assert loss(pair_loss=0, l2_loss=0.5) == pytest.approx(others + 0.5 * squares, rel=1e-4)


@pytest.mark.parametrize(
    "ablation",
    [{"entity_type_loss": 0}, {"relation_type_loss": 0}, {"cross_type_attention": False}],
)
def test_each_ablation_of_the_paper_changes_the_loss(tiny_encoder, ablation):
    losses = []
    for options in ({}, ablation):
        torch.manual_seed(0)
        model = tercet.SDNForRelationExtraction.from_encoder(
            tiny_encoder, ["acquired", "based_in"], **SMALL_HEADS["sdn"], **options
        )
        examples = tercet.make_examples(RECORDS, tiny_tokenizer(), model)
        losses.append(model(**tercet.TripleCollator()(list(examples))).loss.item())
    assert abs(losses[0] - losses[1]) > 0.01


spans = st.tuples(st.integers(0, 11), st.integers(0, 3)).map(lambda s: (s[0], s[0] + s[1]))


@given(st.dictionaries(spans, st.integers(0, 2), min_size=1, max_size=6))
def test_tags_give_back_the_kept_entities_and_only_overlap_loses_one(typed_spans):
    entities = torch.tensor([[[*span, kind] for span, kind in typed_spans.items()]])
    kept, _ = flatten_entities(entities, torch.full((1, 1, 6), -1))
    found, _ = entities_of(tags_of(entities, kept, 15))
    assert found[:, 1:].tolist() == sorted(entities[kept].tolist())
    for start, end, _ in entities[~kept].tolist():
        assert any(start <= last and end >= first for _, first, last, _ in found.tolist())


def test_an_argument_wins_over_a_longer_entity_that_is_in_no_triple():
    entities = torch.tensor([[[1, 4, 0], [1, 2, 0], [6, 6, 0]]])
    kept, held = flatten_entities(entities, torch.tensor([[[1, 2, 6, 6, 0, 0]]]))
    assert (kept.tolist(), held.tolist()) == ([[False, True, True]], [[True]])


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_best_tags_are_the_best_well_formed_ones(seed):
    log_probs = torch.randn(1, 4, 5, generator=torch.manual_seed(seed))
    scores = log_probs[0].tolist()

    def well_formed(tags):
        letters = "".join("OBIES"[tag] for tag in tags)
        return not letters.replace("BIIE", "S").replace("BIE", "S").replace("BE", "S").strip("OS")

    candidates = filter(well_formed, product(range(5), repeat=4))
    best = max(candidates, key=lambda tags: sum(scores[i][tag] for i, tag in enumerate(tags)))
    everywhere = torch.ones(1, 4, dtype=torch.bool)
    assert tuple(best_tags(log_probs, everywhere, everywhere)[0].tolist()) == best


def test_decoding_in_parts_gives_the_mean_of_the_full_table(trained_model, monkeypatch):
    monkeypatch.setattr(modeling_sdn, "PAIRS_AT_ONCE", 2)
    only_means = {"entity_confidence": False, "doubt_unseen_types": False}
    model = AutoModel.from_pretrained(trained_model, **only_means)
    examples = tercet.make_examples([RECORDS[1], RECORDS[0]], tiny_tokenizer(), model)
    with torch.no_grad():
        output = model(**tercet.TripleCollator()(list(examples)))
        shape = (2, output.mask.shape[1], output.mask.shape[1])
        every_pair = torch.ones(shape).nonzero(as_tuple=True)
        table = model.pair_head(output.pair_halves, *every_pair).sigmoid().unflatten(0, shape)
        decoded = model.decode(output, threshold=0.0)
    assert len(decoded.scores) == 2 * 4 * 2  # windows, pairs of entities, relations
    for (w, s0, s1, _, o0, o1, _, r), score in zip(decoded.triples, decoded.scores, strict=True):
        torch.testing.assert_close(score, table[w, s0 : s1 + 1, o0 : o1 + 1, r].mean())
