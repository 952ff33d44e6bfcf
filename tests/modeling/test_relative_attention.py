"""DeBERTa-v3 gives transformers' own states and gradients, whatever the batch reaches."""

import pytest
import torch
from tiny import tiny_config
from transformers import AutoModel

from tercet.modeling.encoders import build_encoder
from tercet.modeling.relative_attention import RelativeAttention


@pytest.mark.parametrize("tokens", [1, 5, 16, 17, 60])
@pytest.mark.parametrize("buckets", [16, -1])
def test_states_and_gradients_are_those_of_transformers(tokens, buckets):
    config = tiny_config("deberta-v2")
    config.initializer_range = 0.3
    config.update({"position_buckets": buckets, "max_relative_positions": 40})
    torch.manual_seed(0)
    theirs, ours = AutoModel.from_config(config).eval(), build_encoder(config).eval()
    ours.load_state_dict(theirs.state_dict())
    assert any(isinstance(module, RelativeAttention) for module in ours.modules())
    ids = torch.randint(5, 30, (2, tokens))
    mask = torch.arange(tokens) < torch.tensor([[tokens], [tokens // 2 + 1]])
    states = [encoder(ids, mask.long())[0][mask] for encoder in (ours, theirs)]
    torch.testing.assert_close(*states, atol=1e-4, rtol=1e-4)
    for each in states:
        each[:, 0].sum().backward()
    gradients = [encoder.encoder.rel_embeddings.weight.grad for encoder in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
