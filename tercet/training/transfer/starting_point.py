"""What a run starts from: a pretrained encoder, or a trained Tercet model with its labels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from accelerate import PartialState
from transformers.utils import cached_file

from tercet.architectures import ARCHITECTURES
from tercet.core.document import Document
from tercet.core.spellings import without_words
from tercet.data.annotations import listed
from tercet.errors import TercetError, option
from tercet.modeling.base_config import TripleConfig
from tercet.modeling.base_model import TripleModel
from tercet.modeling.encoders import keep_layers
from tercet.publishing.summary import SUMMARY_FILE, RunSummary
from tercet.runtime.pretrained import (
    load_config,
    load_model,
    load_pipeline,
    load_tokenizer,
    make_pipeline,
    opening,
)
from tercet.training.default_encoder import default_encoder
from tercet.training.examples.report import DataReport
from tercet.training.examples.sizing import config_for
from tercet.training.examples.spelling import count_abbreviations
from tercet.training.examples.tokens import TokenCache
from tercet.training.recipe import Recipe
from tercet.training.transfer.filling import fill_in
from tercet.training.transfer.resemblance import resemblance
from tercet.training.transfer.weights import freeze_relations, transfer_weights

logger = logging.getLogger(__name__)

DEFAULT_ARCHITECTURE = "spn"
_SPELLINGS = ("abbreviations", "marked_words", "word_cuts")
# The options that a trained model does not hand on.
_FROM_THE_DATA = {
    *("split_sentences", "split_blocks", "context_tokens", "coreference"),
    *("read_layout", "clean_names", "whole_tokens", "doubt_unseen_types"),
}


@dataclass(frozen=True)
class StartingPoint:
    architecture: str
    source: str
    from_trained: bool
    tokenizer: Any
    config: Any
    tokens: TokenCache
    keeps_labels: bool
    # Whether this resumes a run from before shapes, whose windows were cut by its own words.
    is_older: bool

    @property
    def model_class(self) -> type[TripleModel]:
        return ARCHITECTURES[self.architecture]

    @property
    def is_new_spn(self) -> bool:
        return self.architecture == "spn" and not self.from_trained and not self.is_older

    @classmethod
    def choose(cls, recipe: Recipe, documents: Sequence[Document], is_older: bool = False) -> Self:
        """Reads the source's config and tokenizer, but none of its weights."""
        if not any(document.triples for document in documents):
            raise TercetError("the data has no triple to learn from")
        if not (source := recipe.encoder):
            source, reason = default_encoder(documents, PartialState().device.type == "cpu")
            logger.info(
                "The encoder is %s, the default for %s. %s names another.",
                *(source, reason, option("encoder")),
            )
        found = load_config(source)
        trained = isinstance(found, TripleConfig)
        architecture = recipe.model or DEFAULT_ARCHITECTURE
        options = recipe.config
        if trained:
            architecture = next(
                n for n, m in ARCHITECTURES.items() if m.config_class is type(found)
            )
            if recipe.model not in (None, architecture):
                raise TercetError(f"{source} is an {architecture} model, not {recipe.model}")
            resized = {"window_size", *found.sized_for(0)}
            fresh = resized | _FROM_THE_DATA
            options = {n: getattr(found, n) for n in found.option_types().keys() - fresh} | options
        elif found.is_encoder_decoder or found.sub_configs or not hasattr(found, "vocab_size"):
            raise TercetError(f"{source} is a {found.model_type} model, not a text encoder")

        tokenizer = load_tokenizer(source, found)
        config_class: Any = ARCHITECTURES[architecture].config_class
        tokens = TokenCache()
        try:
            config_class.check_option_names(options)
            if recipe.layers:
                keep_layers(found.get_text_config(), recipe.layers)
            if is_older:
                options = options | {"abbreviations": sorted(+count_abbreviations(documents))}
            config = config_for(
                documents, config_class, found.get_text_config(), tokenizer, options, tokens
            )
        except ValueError as error:
            raise TercetError(str(error)) from error
        keep = recipe.keep_labels
        if keep is None:
            keep = trained and not getattr(summary_of(source), "starter", False)
        if trained:  # What the model could hold before, it still can.
            for name in resized - recipe.config.keys():
                setattr(config, name, max(getattr(config, name), getattr(found, name)))
            labels = ("relations", "entity_types") if keep else ()
            before = found.to_dict() if is_older else without_words(found.to_dict())
            for name in (*_SPELLINGS, *labels):
                setattr(config, name, sorted({*getattr(config, name), *(before[name] or ())}))
            if keep:
                for relation, pairs in found.type_pairs.items():
                    own = config.type_pairs.setdefault(relation, [])
                    own += [pair for pair in pairs if pair not in own]
        return cls(architecture, source, trained, tokenizer, config, tokens, keep, is_older)

    def filled_in(self, documents: list[Document], data: DataReport, device: Any) -> list[Document]:
        """`documents`, with the trained model's answers for the kept labels that `data` lacks."""
        relations = set(self.config.relations) - data.relations.keys()
        types = set(self.config.entity_types) - data.entity_types.keys()
        if not relations and not types:
            return documents
        extractor = load_pipeline(self.source, device=str(device)).extractor
        return fill_in(extractor, documents, relations, types)

    def build(self, documents: Sequence[Document]) -> Any:
        config = self.config
        if self.from_trained:
            model, old = self.model_class(config), load_model(self.source, dtype=torch.float32)
            extractor = make_pipeline(old, self.tokenizer, device="cpu").extractor
            transfer_weights(old, model, resemblance(extractor, documents))
            stated = {triple.relation for document in documents for triple in document.triples}
            if unstated := set(config.relations) - stated:
                freeze_relations(model, unstated)
                logger.warning(
                    "No training text states %s, so the model may grow less sure of that. To "
                    "keep it whole, train on the earlier data too.",
                    listed(unstated),
                )
            return model
        with opening(self.source):
            layers = config.encoder_config.num_hidden_layers
            model = self.model_class.from_encoder(
                self.source, config.relations, config.entity_types, layers, **config.options()
            )
        for name in ("type_pairs", *_SPELLINGS):
            setattr(model.config, name, getattr(config, name))
        return model


def summary_of(model: str) -> RunSummary | None:
    """None for a bare encoder, and for a model that was saved without one."""
    try:
        return RunSummary.load(Path(str(cached_file(model, SUMMARY_FILE))).parent)
    except OSError:
        return None
