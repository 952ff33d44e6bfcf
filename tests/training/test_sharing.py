"""Relations share weights by their names in training, and a saved model shows no sign of it."""

import pytest
import torch
from safetensors.torch import load_file
from tiny import RECORDS, SENTENCE, SMALL_HEADS, plain, quick_settings, record, tiny_tokenizer

import tercet
from tercet.architectures import ARCHITECTURES
from tercet.publishing.summary import RunSummary
from tercet.training.plan import as_begun
from tercet.training.recipe import MANY_RELATIONS, Recipe
from tercet.training.sharing import sharing_relations, words_of

LAYERS = [
    ("spn", "seeder.roles", 4),
    ("spn", "relation_head", 1),
    ("sdn", "pair_head.relations", 1),
]


@pytest.mark.parametrize("name", ["birthPlace", "BIRTH_PLACE", "/birth/place", "Birth  Place"])
def test_a_name_is_read_as_words(name):
    assert words_of(name) == "birth place"


@pytest.mark.parametrize(("kind", "name", "rows"), LAYERS)
def test_a_step_on_one_relation_moves_its_namesake_most(tiny_encoder, kind, name, rows):
    relations = ["basedIn", "based_in", "bought", "_", "calm " * 600]
    model = ARCHITECTURES[kind].from_encoder(tiny_encoder, relations, **SMALL_HEADS[kind])
    layer, keys = model.get_submodule(name), model.state_dict().keys()
    before = layer.weight.detach().clone()
    with sharing_relations(model, tiny_tokenizer()):
        assert torch.equal(layer.weight, before)
        layer.weight[0].sum().backward()
        torch.optim.SGD(layer.parameters(), lr=1).step()
        trained = layer.weight.detach().clone()

    assert torch.equal(layer.weight, trained)
    assert model.state_dict().keys() == keys
    moved = (before - trained).mean(1)
    # Its own weight, the name's unit vector and the 1 that all share.
    assert moved[[0, rows]].tolist() == pytest.approx([3, 2], abs=1e-4)
    assert moved[2 * rows] < 1.9
    others = [row for row in range(len(moved)) if row % rows or row >= rows * len(relations)]
    assert not moved[others].any()


@pytest.mark.parametrize("kind", ["spn", "sdn"])
def test_the_saved_model_is_a_plain_one_that_scores_as_in_training(tiny_encoder, tmp_path, kind):
    settings = quick_settings(tiny_encoder, kind, validation=RECORDS, augment=False)
    extract = tercet.train(
        RECORDS, tmp_path / "on", share_relations=True, **settings | {"epochs": 40}
    )
    tercet.train(RECORDS, tmp_path / "off", **settings)

    assert RunSummary.load(tmp_path / "on").validation["f1"] == 1
    for example in RECORDS:
        assert plain(extract(example["text"])) == plain(example["triples"])
    on, off = (load_file(tmp_path / run / "model.safetensors") for run in ("on", "off"))
    assert {n: w.shape for n, w in on.items()} == {n: w.shape for n, w in off.items()}
    on, off = ((tmp_path / run / "tokenizer.json").read_bytes() for run in ("on", "off"))
    assert on == off


@pytest.mark.parametrize(("count", "shares"), [(MANY_RELATIONS - 1, False), (MANY_RELATIONS, True)])
def test_many_relations_share_by_default(tiny_encoder, tmp_path, count, shares):
    data = [record(SENTENCE, ("Norvane", f"kind {n}", "Teltrix")) for n in range(count)]
    tercet.train(data, tmp_path, validation=data[:1], **quick_settings(tiny_encoder, epochs=1))
    assert RunSummary.load(tmp_path).settings["share_relations"] is shares


def test_a_run_begun_before_the_setting_existed_goes_on_without_it():
    def shares(saved):
        return as_begun(Recipe(), saved).sized(100, 384, 1, relations=200).share_relations

    assert shares({})
    assert shares({"augment": True, "share_relations": True})
    assert not shares({"augment": True})
    assert not shares({"epochs": 3})
