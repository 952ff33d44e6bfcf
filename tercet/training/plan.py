"""All that a run settles before it trains: its model's shape, examples and settings."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from accelerate import Accelerator

from tercet.core.document import Document
from tercet.errors import TercetError, option
from tercet.publishing.summary import RunSummary, without_paths
from tercet.runtime.pretrained import load_config
from tercet.training import holdout
from tercet.training.default_encoder import DEFAULT_ENCODERS
from tercet.training.examples.encoding import encode_documents
from tercet.training.examples.passage import Example, Passage
from tercet.training.examples.report import DataReport, check_data
from tercet.training.holdout import HELD_OUT_BELOW, Split
from tercet.training.loop.checkpoints import refuse_changes
from tercet.training.loop.validation import Gold
from tercet.training.recipe import Recipe, is_few
from tercet.training.sources import TrainingData
from tercet.training.transfer.starting_point import StartingPoint, summary_of

logger = logging.getLogger(__name__)

# A finished model is the same one whatever these were.
MACHINE_SETTINGS = ("gradient_checkpointing", "mixed_precision")


@dataclass(frozen=True)
class Plan:
    start: StartingPoint
    # With nothing left to choose.
    recipe: Recipe
    report: DataReport
    split: Split
    # What is trained on.
    documents: list[Document]
    examples: list[Example]
    passages: list[Passage]
    gold: Gold
    digests: dict[str, str]

    @classmethod
    def make(
        cls, data: TrainingData, recipe: Recipe, begun: Mapping[str, Any], accelerator: Accelerator
    ) -> Self:
        """`begun` holds the settings of the run that this one resumes, if any."""
        is_older = bool(begun) and HELD_OUT_BELOW not in begun
        recipe = _as_begun(recipe, begun) if is_older else recipe
        if not recipe.encoder and begun.get("encoder") in DEFAULT_ENCODERS:
            recipe = replace(recipe, encoder=begun["encoder"])
        whole = replace(data.train, documents=[*data.train.documents, *data.mixed_in])
        start = StartingPoint.choose(recipe, whole.documents, is_older)
        tokenizer, config = start.tokenizer, start.config
        report = check_data(whole, config, tokenizer, start.tokens)
        report.log()
        if not report.best_recall:
            raise TercetError("none of the triples can be learnt with this encoder and window")

        source = data.origin or start.source
        split = _split(data, recipe, source, is_older)
        gold = _gold(data, split, report)
        documents = [*split.training, *data.mixed_in]
        taught = documents if is_older else start.filled_in(documents, report, accelerator.device)
        examples, passages = encode_documents(taught, tokenizer, config, start.tokens)
        if start.is_new_spn and is_few(len(examples), config.coreference):
            config.seed_odds = recipe.config.get("seed_odds", False)  # It pays only on more.
        width, processes = config.encoder_config.hidden_size, accelerator.num_processes
        recipe = replace(
            recipe.sized(len(examples), width, processes, config.coreference),
            model=start.architecture,
            encoder=source,
            keep_labels=start.keeps_labels,
            mixed_precision=accelerator.mixed_precision,
        )
        if recipe.mode == "strict" and not all(map(_has_types, (documents, gold.documents))):
            raise TercetError("the mode strict needs entity types in training and validation")
        tokens = [example["input_ids"].tolist() for example in examples]
        # Each covers all the training text, since a few texts could be guessed from their own.
        digests = {
            "training data": digest(documents, tokens),
            "validation data": digest(split.validation, *([] if is_older else [tokens])),
        }
        return cls(start, recipe, report, split, taught, examples, passages, gold, digests)

    @property
    def settings(self) -> dict[str, Any]:
        settings = {name: value for name, value in asdict(self.recipe).items() if name != "config"}
        return settings | ({} if self.start.is_older else {HELD_OUT_BELOW: self.split.below})

    @property
    def identity(self) -> dict[str, Any]:
        """All that must be the same for a run to go on."""
        identity = self.settings | self.start.config.options() | self.digests
        del identity["gradient_checkpointing"]  # It changes memory, and no result.
        return identity

    def refuse_other_model(self, finished: RunSummary) -> None:
        """Raise unless this plan is the one that made the `finished` model."""
        saved = finished.settings | finished.config | finished.digests
        for name in ("threshold", *MACHINE_SETTINGS):
            saved.pop(name, None)
        identity = without_paths(self.identity)
        if not finished.digests:  # Format version 1 has only the counts.
            saved["training data"] = finished.relations
            identity["training data"] = self.report.relations
        refuse_changes(saved, identity)


def _as_begun(recipe: Recipe, saved: Mapping[str, Any]) -> Recipe:
    """An older run goes on as it began, without what its release lacked."""
    lacked = ["doubt_unseen_types", *(["seed_odds"] if saved.get("model") == "spn" else [])]
    config = dict.fromkeys(lacked, False) | recipe.config
    recipe = replace(
        recipe, keep_labels=bool(recipe.keep_labels), label_rate_factor=1.0, config=config
    )
    if "adversarial" not in saved and recipe.adversarial is None:
        recipe = replace(recipe, adversarial=0.0)
    if "augment" in saved:
        return recipe
    config = {"read_layout": False, "clean_names": False, "coreference": False} | recipe.config
    return replace(recipe, augment=False, config=config)


def _split(data: TrainingData, recipe: Recipe, source: str, is_older: bool) -> Split:
    documents, share = data.train.documents, recipe.validation_share
    if data.validation is not None:
        return Split(documents, data.validation.documents)
    if is_older:
        return holdout.hold_out_at_random(documents, share, recipe.seed)
    earlier = summary_of(source)
    relations = {triple.relation for document in documents for triple in document.triples}
    # A model of other relations has learnt none of these labels, whatever texts it saw.
    is_related = not relations.isdisjoint(getattr(load_config(source), "relations", ()))
    split = holdout.hold_out(documents, share, earlier if is_related else None)
    if is_related and not earlier:
        split = split._replace(below=0.0, is_unseen=False)
    logger.warning(
        "No validation data: holding out %d of the %d texts.", len(split.validation), len(documents)
    )
    if not split.is_unseen:
        logger.warning(
            "The model to go on from may have learnt them, so they will not choose the epoch or "
            "the threshold. For that, give %s with texts that it has not seen.",
            option("validation"),
        )
    return split


def _gold(data: TrainingData, split: Split, report: DataReport) -> Gold:
    if data.validation is None:
        # What the reader left out has no text to follow, so these texts take their share.
        share = len(split.validation) / len(data.train.documents)
        source = "teacher" if data.is_taught else "validation" if split.is_unseen else "unverified"
        return Gold(
            split.validation, report.relations, round(share * data.train.lost_triples), source
        )
    unseen = holdout.without_learnt(split)
    source = "validation" if unseen else "training"
    return Gold(unseen or split.validation, report.relations, data.validation.lost_triples, source)


def _has_types(documents: Sequence[Document]) -> bool:
    entities = [entity for document in documents for entity in document.entities]
    return not entities or any(entity.type for entity in entities)


def digest(documents: Sequence[Document], *more: Any) -> str:
    content = json.dumps([[document.to_record() for document in documents], *more], default=str)
    return hashlib.sha256(content.encode()).hexdigest()
