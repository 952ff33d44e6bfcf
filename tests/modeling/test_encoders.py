"""Each family of encoders, untrained, in the ways that a GPU or several processes would run it."""

from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import RECORDS, SMALL_HEADS, save_tiny_encoder, tiny_tokenizer
from transformers import AutoModel

import tercet
from tercet.architectures import ARCHITECTURES
from tercet.training.loop.adversary import Adversary

FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert", "albert", "electra"]
FAMILIES += ["mpnet", "deberta", "deberta-v2", "longformer", "luke"]
TOKENIZER = tiny_tokenizer()


@pytest.fixture(scope="module", params=FAMILIES)
def encoder(request, tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), request.param)


@pytest.fixture(scope="module")
def batch(tiny_encoder):
    return tercet.TripleCollator()(
        list(tercet.make_examples(RECORDS, TOKENIZER, new_model("spn", tiny_encoder)))
    )


def new_model(name, encoder):
    return ARCHITECTURES[name].from_encoder(
        encoder, ["acquired", "based_in"], ["ORG", "PLACE"], **SMALL_HEADS[name]
    )


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_weight_gets_a_gradient_in_mixed_precision(name, encoder, batch):
    """A weight without one stops distributed training at its second step."""
    model = new_model(name, encoder)
    with torch.autocast("cpu", torch.bfloat16):
        loss = model(**batch).loss
    loss.backward()
    assert [n for n, w in model.named_parameters() if w.grad is None or w.grad.isnan().any()] == []
    assert loss.item() == pytest.approx(model(**batch).loss.item(), rel=0.05)


@pytest.mark.parametrize("frozen", [False, True])
def test_an_adversarial_pass_raises_the_loss(encoder, batch, frozen):
    model = new_model("sdn", encoder).eval()
    for embeddings in (model.get_input_embeddings(), model.shapes):
        embeddings.requires_grad_(not frozen)
    with Adversary(0.05).attached(model.encoder):
        clean = model(**batch).loss
        clean.backward()
        assert model(**batch).loss > clean


@torch.no_grad()
def test_padding_saving_and_16_bit_weights_keep_the_result(encoder, batch, tmp_path):
    model = new_model("sdn", encoder).eval()
    expected = model(**batch).tag_logits
    length = int(batch["attention_mask"][0].sum())
    assert length < expected.shape[1]
    alone = model(batch["input_ids"][:1, :length], token_shapes=batch["token_shapes"][:1, :length])
    torch.testing.assert_close(alone.tag_logits, expected[:1, :length], atol=1e-4, rtol=0)
    model.save_pretrained(tmp_path)
    for dtype, tolerance in ((torch.float32, 1e-6), (torch.bfloat16, 0.1)):
        found = AutoModel.from_pretrained(tmp_path, dtype=dtype)(**batch).tag_logits
        torch.testing.assert_close(found, expected, atol=tolerance, rtol=0)


def test_a_folder_with_an_encoders_unused_weights_loads_quietly(tmp_path):
    encoder = save_tiny_encoder(tmp_path / "encoder", "luke")
    model = new_model("sdn", encoder)
    model.encoder = AutoModel.from_pretrained(encoder)
    model.save_pretrained(tmp_path / "model")
    _, report = AutoModel.from_pretrained(tmp_path / "model", output_loading_info=True)
    assert not any(report.values())


def test_an_encoder_that_lacks_weights_is_not_trained_from_random_ones(tmp_path):
    encoder = save_tiny_encoder(tmp_path / "encoder", "bert")
    weights = load_file(file := Path(encoder, "model.safetensors"))
    save_file({key: each for key, each in weights.items() if "pooler" not in key}, file)
    new_model("spn", encoder)
    save_file({key: each for key, each in weights.items() if ".query." not in key}, file)
    with pytest.raises(tercet.TercetError, match=r"lacks \d+ of its weights, such as .*query"):
        tercet.train(RECORDS, tmp_path / "model", encoder=encoder)
