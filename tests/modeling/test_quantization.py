import torch
from torch import nn

from tercet.modeling.quantization import Int8Linear


def test_large_channels_and_large_tokens_do_not_drown_the_others():
    torch.manual_seed(0)
    linear, inputs = nn.Linear(256, 64), torch.randn(200, 256)
    inputs[:, 3] = 80 + 20 * inputs[:, 3]
    layer = Int8Linear(linear, sample=inputs[:100])
    inputs[-1] *= 1000
    with torch.no_grad():
        exact, rounded = linear(inputs)[100:-1], layer(inputs)[100:-1]
        assert (rounded - exact).std() < 0.03 * (exact - exact.mean(0)).std()
        torch.testing.assert_close(layer(inputs[100:101]), rounded[:1])
