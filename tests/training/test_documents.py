import math

import pytest
import torch
from tiny import RECORDS, quick_settings, tiny_config, tiny_tokenizer

import tercet
from tercet.core.clusters import link
from tercet.data import read_annotations
from tercet.metric import score
from tercet.modeling.coreference import WEIGHT, candidate_weights, coreference_loss
from tercet.modeling.spn.configuration_spn import SPNConfig
from tercet.modeling.spn.spn_loss import seed_loss
from tercet.publishing.summary import RunSummary
from tercet.training.examples.sizing import config_for


def document(buyer, bought, place):
    """Its second fact crosses sentences, and "It" is the buyer."""
    words = [buyer, "bought", bought, ".", "Markets were calm .", "It", "is in", place, "."]
    clusters = {0: "buyer", 2: "bought", 5: "buyer", 7: "place"}
    mentions = {}
    for index, cluster in clusters.items():
        start = sum(len(word) + 1 for word in words[:index])
        end = start + len(words[index])
        mentions[index] = {"text": words[index], "start": start, "end": end, "entity": cluster}
    triples = [
        {"subject": mentions[0], "relation": "acquired", "object": mentions[2]},
        {"subject": mentions[0], "relation": "based_in", "object": mentions[7]},
    ]
    return {"text": " ".join(words), "entities": [*mentions.values()], "triples": triples}


DOCUMENTS = [document("Orbis", "Norvane", "Aldport"), document("Norvane", "Orbis", "Marlow")]
UNSEEN = document("Orbis", "Norvane", "Marlow")


@pytest.mark.parametrize("model", ["spn", "sdn"])
def test_a_model_learns_things_and_gives_each_fact_once(model, tiny_encoder, tmp_path):
    settings = quick_settings(tiny_encoder, model, epochs=3)
    extract = tercet.train(DOCUMENTS * 25, tmp_path, validation=DOCUMENTS, **settings)
    assert RunSummary.load(tmp_path).validation["mode"] == "entity"
    found = extract([record["text"] for record in DOCUMENTS], return_entities=True)
    assert [len(record["triples"]) for record in found] == [2, 2]
    assert [entity["entity"] for entity in found[0]["entities"]] == ["e0", "e1", "e0", "e2"]
    assert score(found, DOCUMENTS, "entity")["whole_clusters"]["f1"] == 1.0
    examples = tercet.make_examples(DOCUMENTS, extract.tokenizer, extract.model)
    assert len(examples[0]["entity_clusters"]) == 4


@pytest.mark.parametrize("wanted", [0, 2])
def test_validation_chooses_the_least_margin_that_parts_two_things(
    wanted, tiny_encoder, tmp_path, monkeypatch
):
    def link_all_below(text, vectors, margin):
        return link(text, vectors) if margin >= wanted else dict.fromkeys(vectors, "e0")

    monkeypatch.setattr("tercet.core.merging.link", link_all_below)
    monkeypatch.setattr("tercet.training.loop.validation.FEWEST_TO_TUNE_ON", 1)
    settings = quick_settings(tiny_encoder, epochs=3)
    tercet.train(DOCUMENTS * 25, tmp_path, validation=[UNSEEN], **settings)
    assert tercet.load(tmp_path).config.link_margin == wanted


def test_coreference_is_chosen_only_for_documents_that_link_their_mentions():
    def chosen(records):
        documents = read_annotations(records).documents
        return config_for(documents, SPNConfig, tiny_config(), tiny_tokenizer(), {}).coreference

    unlinked = [{"text": r["text"], "triples": r["triples"]} for r in DOCUMENTS]
    assert [chosen(DOCUMENTS), chosen(unlinked), chosen(RECORDS)] == [True, False, False]


def test_the_coreference_loss_on_numbers_worked_out_by_hand():
    vectors = torch.tensor([[[9.0, 9.0], [1.0, 0.0], [3.0, 0.0], [0.0, 4.0]]])
    entities = torch.tensor([[[1, 1, 0], [2, 3, 0], [-1, -1, -1]]])
    clusters = torch.tensor([[[0, 0], [0, 1], [-1, -1]]])
    # The cosine of (1, 0) and (3, 4) is 0.6, which is the logit 0.
    expected = WEIGHT * math.log(2)
    assert coreference_loss(vectors, entities, clusters).item() == pytest.approx(expected)


def test_a_fact_is_taught_at_its_best_place_and_elsewhere_as_far_as_it_is_believed():
    logits = torch.tensor([[0.8, 0.2, 0.1, 0.5]]).logit()
    weights = candidate_weights(logits, torch.tensor([[0, 0, 1, -1]]))
    assert weights[0].tolist() == pytest.approx([1.0, 0.25, 1.0, 0.0])


def test_an_unlikely_place_of_a_fact_is_taught_neither_way():
    links = torch.zeros(1, 4, 4)
    links[0, 1, 2], links[0, 3, 2] = 1.0, -15.0
    links.requires_grad_()
    triples = torch.tensor([[[1, 1, 2, 2, 0, 0], [3, 3, 2, 2, 0, 0]]])
    seed_loss(torch.zeros(1, 4, 1, 4), links, triples, torch.ones(1, 4), True).backward()
    assert links.grad[0, 1, 2] < -0.2 < 0.4 < links.grad[0, 2, 1]
    assert abs(links.grad[0, 3, 2]) < 1e-5
