"""The fast CPU option: an encoder whose matrix products run in 8-bit integers."""

import copy
import warnings
from typing import Any

from torch import nn


def with_int8_encoder(model: Any) -> Any:
    """A copy of `model`, for prediction only. The heads stay in float32."""
    # Imported here: torch plans to move this API, and only this option should depend on it.
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    model = copy.deepcopy(model).float()
    layers = {
        name: per_channel_dynamic_qconfig
        for name, module in model.encoder.named_modules()
        if type(module) is nn.Linear
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        quantize_dynamic(model.encoder, layers, inplace=True)
    return model
