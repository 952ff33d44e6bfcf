"""What every Tercet model shares: the encoder, its initialisation and its saving."""

import copy
import shutil
import warnings
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from tercet.core.shapes import NUM_SHAPES
from tercet.core.tables import Decoded
from tercet.modeling.base_config import TripleConfig
from tercet.modeling.coreference import VECTOR_SIZE
from tercet.modeling.encoders import (
    UNUSED_MODULES,
    build_encoder,
    keep_layers,
    longest_window,
    safe_precision,
)
from tercet.modeling.layers import ZeroEmbedding
from tercet.modeling.origin import Origin, only_shapes, push_with_card

# Imported so that the pipeline's file goes into each saved folder.
from tercet.modeling.pipeline import TripleExtractionPipeline  # noqa: F401


class TripleModel(PreTrainedModel):
    """A model takes the tables of `tables.py`. Its loss is the mean of one loss for each window,
    so that any split of a batch over steps or processes gives the same gradient."""

    config: Any
    base_model_prefix = "tercet"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _keys_to_ignore_on_load_unexpected: Any = [rf"\.{name}\." for name in UNUSED_MODULES]  # noqa: RUF012
    # Why `holds` can be false, for the data check.
    shape_limit: ClassVar[str]

    def __init__(self, config: TripleConfig) -> None:
        super().__init__(config)
        if config.window_size > (limit := longest_window(config.encoder_config)):
            raise ValueError(f"window_size {config.window_size} is past the encoder's {limit}")
        self.origin = Origin({})
        # On whole documents, dropout in attention draws a random number for every pair of tokens.
        self.encoder = build_encoder(config.encoder_config, not config.coreference)
        width = self.get_input_embeddings().embedding_dim
        self.shapes = ZeroEmbedding(NUM_SHAPES, width) if config.shape_embeddings else None
        self.dropout = nn.Dropout(config.head_dropout)
        hidden = config.encoder_config.hidden_size
        self.coreference = nn.Linear(hidden, VECTOR_SIZE) if config.coreference else None

    @classmethod
    def from_encoder(
        cls,
        name: str | Path,
        relations: Sequence[str],
        entity_types: Sequence[str] = (),
        layers: int | None = None,
        **options: Any,
    ) -> Self:
        """A model to train: a pretrained encoder under new heads. `options` go to the config.

        With `layers`, it keeps only so many of the encoder's.
        """
        config_class: Any = cls.config_class
        config_class.check_option_names(options)
        encoder, report = AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        encoder_config = copy.deepcopy(encoder.config)
        encoder_config.name_or_path = ""
        if layers:
            keep_layers(encoder_config, layers)
        options.setdefault("window_size", min(128, longest_window(encoder_config)))
        options = dict.fromkeys(config_class.on_when_new, True) | options
        model = cls(
            config_class(
                encoder_config=encoder_config,
                relations=relations,
                entity_types=entity_types,
                **options,
            )
        )
        weights, used = encoder.state_dict(), model.encoder.state_dict().keys()
        if missing := sorted(used & report["missing_keys"]):  # They would be random.
            raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
        model.encoder.load_state_dict({key: weights[key] for key in used})
        model.name_or_path = str(name)
        return model

    @classmethod
    def from_pretrained(cls, *args: Any, **options: Any) -> Any:
        if options.get("device_map") == "auto":
            # The heads work on one another's tensors, so a model that fits one GPU stays on it.
            options["device_map"] = "sequential"
        loaded: Any = super().from_pretrained(*args, **options)
        model = loaded[0] if options.get("output_loading_info") else loaded
        model.origin = Origin(options)
        if model.config.calibration and not model.origin.has_sound_calibration(model):
            model.config.calibration = []
        return loaded

    def _init_weights(self, module: Any) -> None:
        # transformers guards `torch.nn.init` here, so that loaded weights are left alone.
        if isinstance(module, nn.MultiheadAttention):
            nn.init.xavier_uniform_(module.in_proj_weight)
            nn.init.zeros_(module.in_proj_bias)
            nn.init.zeros_(module.out_proj.bias)
        elif hasattr(module, "reset_parameters"):
            module.reset_parameters()

    def get_input_embeddings(self) -> Any:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def head_names(self) -> list[str]:
        """The modules with weights outside the encoder, for PEFT's `modules_to_save`."""
        names = []
        for name, module in self.named_children():
            if isinstance(module, nn.ModuleList):  # PEFT cannot wrap a list.
                names += [f"{name}.{index}" for index in range(len(module))]
            elif module is not self.encoder and list(module.parameters()):
                names.append(name)
        return names

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor | None, token_shapes: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """States `(batch, tokens, hidden)`, the mask of real tokens and that of text tokens."""
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        embeddings = self.get_input_embeddings()(input_ids)
        if self.shapes is not None and token_shapes is not None:
            embeddings = embeddings + self.shapes(token_shapes)
        with safe_precision(self.config.encoder_config, input_ids.device):
            states = self.encoder(inputs_embeds=embeddings, attention_mask=mask)[0]
        is_text = (mask if token_shapes is None else token_shapes) > 0
        return self.dropout(states), mask.bool(), is_text

    def decode(self, output: Any, threshold: float) -> Decoded:
        """The entities, and the triples that score at least `threshold`."""
        raise NotImplementedError

    def doubted(self, triples: Tensor, scores: Tensor) -> Tensor:
        """The scores of the rows of `Decoded.triples`, lower where training never saw the types
        with that relation. A sure one stays high, since a few labels do not show every pair."""
        config = self.config
        if not config.doubt_unseen_types or not any(config.type_pairs.values()):
            return scores
        types: dict[str | None, Any] = {name: i + 1 for i, name in enumerate(config.entity_types)}
        size = len(types) + 1
        seen = np.zeros((len(config.relations), size, size), bool)
        # What is found, or was learnt, without a type may have any.
        seen[:, 0] = seen[:, :, 0] = True
        for table, name in zip(seen, config.relations, strict=True):
            for pair in config.type_pairs.get(name) or [(None, None)]:
                table[tuple(types.get(each, slice(None)) for each in pair)] = True
        cells = (triples[..., 7] * size + triples[..., 3]) * size + triples[..., 6]
        is_seen = torch.as_tensor(seen.ravel(), device=cells.device)[cells]
        return torch.where(is_seen, scores, scores**3)

    @classmethod
    def holds(
        cls, config: Any, entity_labels: Tensor, triple_labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The masks of the rows of each table that a perfect model of this shape could give."""
        raise NotImplementedError

    def label_rows(self) -> dict[str, Sequence[Hashable]]:
        """The modules whose weights have a row for each label, with the labels of those rows."""
        raise NotImplementedError

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Also saves the tokenizer that the model came with, so that the folder runs by itself."""
        super().save_pretrained(save_directory, *args, **kwargs)
        # safetensors writes mode 600 whatever the umask, which the config has followed.
        if (config := Path(save_directory, "config.json")).is_file():
            for name in ("model.safetensors", "model-?????-of-?????.safetensors"):
                for weights in config.parent.glob(name):
                    shutil.copymode(config, weights)
        if self.name_or_path and not Path(save_directory, "tokenizer_config.json").exists():
            try:
                tokenizer = self.origin.tokenizer(self)
            except (OSError, ValueError) as error:
                warnings.warn(f"save the tokenizer beside the model: {error}", stacklevel=2)
            else:
                tokenizer.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Also uploads the card that the model came with."""
        if card := self.origin.card(self):
            return push_with_card(self, card, repo_id, **options)
        with only_shapes(self.config):
            return super().push_to_hub(repo_id, **options)
