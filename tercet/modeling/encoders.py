"""What differs from one family of encoders to another."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from transformers import AutoModel

from tercet.modeling.relative_attention import use_relative_attention

# Modules that Tercet never runs, whose weights would stop distributed training.
UNUSED_MODULES = (
    "pooler",
    *("query_global", "key_global", "value_global"),  # Longformer
    *("entity_embeddings", "w2e_query", "e2w_query", "e2e_query"),  # LUKE
)


def build_encoder(config: Any, attention_dropout: bool = True) -> Any:
    if not attention_dropout:
        names = ("attention_probs_dropout_prob", "attention_dropout")
        config.update({name: 0.0 for name in names if hasattr(config, name)})
    encoder = AutoModel.from_config(config)
    for module in list(encoder.modules()):
        for name in dict(module.named_children()).keys() & UNUSED_MODULES:
            setattr(module, name, None)
    use_relative_attention(encoder)
    return encoder


def keep_layers(config: Any, layers: int) -> None:
    """The lowest ones, whose inputs stay what they were in pretraining."""
    if layers > config.num_hidden_layers:
        raise ValueError(f"cannot keep {layers} layers of {config.num_hidden_layers}")
    config.num_hidden_layers = layers
    for name in ("layer_types", "attention_window"):  # ModernBERT's and Longformer's
        if isinstance(each := getattr(config, name, None), list):
            setattr(config, name, each[:layers])


def longest_window(config: Any) -> int:
    """The most tokens that an encoder takes. Those like RoBERTa reserve two positions."""
    positions = getattr(config, "max_position_embeddings", None) or 512
    return positions - 2 if getattr(config, "pad_token_id", 0) == 1 else positions


def safe_precision(config: Any, device: torch.device) -> AbstractContextManager[Any]:
    """Under autocast, DeBERTa v1 masks 16-bit scores with a number that only 32 bits hold."""
    if config.model_type == "deberta":
        return torch.autocast(device.type, enabled=False)
    return nullcontext()
