"""`layers` keeps the lowest layers of an encoder, or of a trained model."""

import pytest
import torch
from tiny import RECORDS, quick_settings, tiny_config, tiny_tokenizer
from transformers import AutoModel

import tercet
from tercet.errors import TercetError


def test_the_lowest_layers_are_kept(tmp_path):
    config = tiny_config()
    config.num_hidden_layers = 3
    whole = AutoModel.from_config(config)
    whole.save_pretrained(tmp_path / "3")
    tiny_tokenizer().save_pretrained(tmp_path / "3")

    def train(source, layers):
        settings = quick_settings(tmp_path / source, epochs=1, learning_rate=0, layers=layers)
        return tercet.train(RECORDS, tmp_path / str(layers), validation=RECORDS, **settings)

    for source, layers in [("3", 2), ("2", 1)]:
        kept = train(source, layers).model.encoder.encoder.layer
        torch.testing.assert_close(kept.state_dict(), whole.encoder.layer[:layers].state_dict())
    with pytest.raises(TercetError, match="cannot keep 4 layers of 3"):
        train("3", 4)
