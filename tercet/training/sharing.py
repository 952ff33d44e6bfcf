"""Relations with like names learn from one another, so that a rare one needs fewer examples.

In training, a relation's weights are its own plus a learnt linear function of its name's vector.
Afterwards the two are summed, so a saved model is no different in shape or speed.
"""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

# The layers of either model that score relations. Their rows begin with those of the relations.
SCORING_LAYERS = ("seeder.roles", "relation_head", "pair_head.relations")
MOST_NAME_TOKENS = 16


def words_of(name: str) -> str:
    """`birthPlace`, `BIRTH_PLACE` and `/birth/place` are all "birth place"."""
    return " ".join(re.split(r"[\s_/]+|(?<=[a-z])(?=[A-Z])", name)).strip().lower()


@torch.no_grad()
def name_vectors(model: Any, tokenizer: Any, names: Sequence[str]) -> Tensor:
    """`(names, hidden + 1)`: how each name differs from the others, and a 1 that all share."""
    batch = copy.deepcopy(tokenizer)(  # A tokenizer remembers its last padding and truncation.
        [words_of(name) for name in names],
        padding=True,
        truncation=True,
        max_length=MOST_NAME_TOKENS,
        return_tensors="pt",
    )
    states, mask, _ = model.eval().encode(batch["input_ids"], batch["attention_mask"], None)
    means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    differences = nn.functional.normalize(means - means.mean(0), dim=-1)
    return nn.functional.pad(differences, (0, 1), value=1.0)


class SharedRows(nn.Module):
    """Adds to each relation's rows a linear function of its vector, which starts at zero."""

    vectors: Tensor

    def __init__(self, vectors: Tensor, rows_each: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors.clone())  # A checkpoint holds no tensor twice.
        self.mapping = nn.Parameter(torch.zeros(vectors.shape[1], rows_each * width))

    def forward(self, own: Tensor) -> Tensor:
        shared = (self.vectors @ self.mapping).view(-1, own.shape[1])
        return own + nn.functional.pad(shared, (0, 0, 0, len(own) - len(shared)))


@contextmanager
def sharing_relations(model: Any, tokenizer: Any) -> Iterator[None]:
    """Make the optimiser, and load any checkpoint, within this."""
    vectors = name_vectors(model, tokenizer, model.config.relations)
    labels = model.label_rows()
    layers = {name: layer for name, layer in model.named_modules() if name in SCORING_LAYERS}
    for name, layer in layers.items():
        rows = SharedRows(vectors, layer.out_features // len(labels[name]), layer.in_features)
        parametrize.register_parametrization(layer, "weight", rows)
    try:
        yield
    finally:
        for layer in layers.values():
            parametrize.remove_parametrizations(layer, "weight")
