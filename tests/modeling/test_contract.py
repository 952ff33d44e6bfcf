"""What every model must do, over every family of encoder and in its paper's form too."""

from pathlib import Path

import pytest
import torch
import yaml
from tiny import RECORDS, SMALL_HEADS, plain, quick_settings, save_tiny_encoder, tiny_tokenizer
from transformers import AutoModel, pipeline

import tercet
from tercet.architectures import ARCHITECTURES
from tercet.publishing.summary import RunSummary

RECIPES = Path(__file__).parents[2] / "configuration"


def paper_options(name, data="conll04"):
    return yaml.safe_load((RECIPES / data / f"{name}-paper.yaml").read_bytes())["config"]


PAPER = {name: paper_options(name) for name in ARCHITECTURES}
PAPER["spn"] |= {"num_queries": 4, "decoder_heads": 4}
ENCODERS = ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert"]
CASES = [(name, encoder, False) for name in ARCHITECTURES for encoder in ENCODERS]
CASES += [(name, "bert", True) for name in ARCHITECTURES]
TEXTS = [record["text"] for record in RECORDS]
TOKENIZER = tiny_tokenizer()


def batch_of(records, model):
    return tercet.TripleCollator()(list(tercet.make_examples(records, TOKENIZER, model)))


@pytest.fixture(scope="module", params=CASES, ids=lambda c: f"{c[0]}-{c[1]}{'-paper' * c[2]}")
def model(request, tmp_path_factory):
    name, encoder, paper = request.param
    folder = save_tiny_encoder(tmp_path_factory.mktemp("encoder"), encoder)
    options = (PAPER[name] if paper else {}) | SMALL_HEADS[name]
    model = ARCHITECTURES[name].from_encoder(
        folder, ["acquired", "based_in"], ["ORG", "PLACE"], **options
    )
    batch = batch_of(RECORDS, model)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    steps = 150 if paper else 60
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 8e-3 * min((step + 1) / 10, 1 - step / steps)
        optimizer.zero_grad()
        model(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return model.eval()


def extract(model, texts, **options):
    return pipeline("triple-extraction", model=model, tokenizer=TOKENIZER)(texts, **options)


def assert_same_triples(found, expected):
    assert found == [
        [triple | {"score": pytest.approx(triple["score"], abs=1e-4)} for triple in triples]
        for triples in expected
    ]


def test_overfits_a_few_sentences(model):
    found = extract(model, TEXTS)
    assert [plain(triples) for triples in found] == [plain(r["triples"]) for r in RECORDS]
    if getattr(model.config, "entity_head", True):
        assert found[2][0]["object"] == RECORDS[2]["triples"][0]["object"]


@pytest.mark.parametrize(
    ("pairs", "power"),
    [([["PLACE", "ORG"]], 3), ([], 1), *(([["ORG", each]], 1) for each in ("PLACE", None, "X"))],
)
def test_a_triple_of_unseen_types_is_doubted(model, monkeypatch, pairs, power):
    based_in, acquired = extract(model, TEXTS[3])
    if not getattr(model.config, "entity_head", True):
        power = 1  # Its names have no types.
    monkeypatch.setattr(model.config, "doubt_unseen_types", True)
    seen = {"acquired": [["ORG", "ORG"]], "based_in": pairs}
    monkeypatch.setattr(model.config, "type_pairs", seen)
    score = based_in["score"] ** power
    found = extract(model, [TEXTS[3]], threshold=min(0.999 * score, 0.5))
    found = [[t for t in found[0] if plain([t]) in (plain([based_in]), plain([acquired]))]]
    assert_same_triples(found, [[based_in | {"score": score}, acquired]])
    above = extract(model, TEXTS[3], threshold=(score + min(1.001 * score, 1)) / 2)
    assert not plain(above) & plain([based_in])


def test_same_result_alone_and_in_a_padded_batch(model):
    alone = [extract(model, text) for text in TEXTS]
    for batch_size in (2, 6):
        beside = extract(model, [*TEXTS, "Markets were calm. " * 30], batch_size=batch_size)
        assert_same_triples(beside[:-1], alone)


def test_loss_of_a_batch_is_the_mean_of_its_windows(model):
    alone = [model(**batch_of([record], model)).loss for record in RECORDS]
    assert model(**batch_of(RECORDS, model)).loss.item() == pytest.approx(
        torch.stack(alone).mean().item(), abs=1e-4
    )


def test_no_triples_gives_a_finite_loss_and_a_gradient_for_every_weight(model):
    model.train().zero_grad()
    loss = model(**batch_of([{"text": "a", "triples": []}], model)).loss
    loss.backward()
    model.eval()
    assert loss.isfinite()
    assert [n for n, w in model.named_parameters() if w.grad is None or w.grad.isnan().any()] == []


def test_survives_save_and_load(model, tmp_path):
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert type(loaded) is type(model)
    assert (tmp_path / "model.safetensors").is_file()
    assert pipeline(model=str(tmp_path))(TEXTS) == extract(model, TEXTS)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_papers_recipes_differ_only_in_size(name):
    def shape(options):
        return {n: v for n, v in options.items() if n not in ("num_queries", "decoder_layers")}

    shapes = [shape(paper_options(name, p.parent.name)) for p in RECIPES.glob(f"*/{name}-paper.*")]
    assert len(shapes) > 1
    assert shapes == [shapes[0]] * len(shapes)


@pytest.mark.parametrize("encoder", ["albert", "electra", "mpnet", "deberta-v2"])
def test_other_encoders_train_and_load(encoder, tmp_path):
    """These have narrow embeddings, or no `sdpa` attention."""
    settings = quick_settings(save_tiny_encoder(tmp_path / "encoder", encoder), epochs=5)
    tercet.train(RECORDS, tmp_path / "model", validation=RECORDS, **settings)
    history = RunSummary.load(tmp_path / "model").history
    assert history[-1]["loss"] < history[0]["loss"]
