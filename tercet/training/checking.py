"""`tercet.check`: what a run would make of annotated data of any size, in bounded memory."""

import gc
import logging
from itertools import chain
from pathlib import Path
from typing import Any, Unpack, cast

from tercet.data import AnnotationOptions, AnnotationStream, Source
from tercet.data.corpus import open_corpus
from tercet.errors import TercetError, option
from tercet.runtime.loading import Model, as_extractor, is_schema
from tercet.schema.extractor import SchemaExtractor
from tercet.schema.preview import SchemaReport, preview
from tercet.training.examples.report import DataReport, check_data
from tercet.training.recipe import Recipe
from tercet.training.transfer.starting_point import StartingPoint

logger = logging.getLogger(__name__)

# Windows are sized from about this many characters, or 50,000 sentences.
SIZING_CHARACTERS = 5_000_000


def check(
    data: Source,
    *,
    unlabelled: Source | None = None,
    sample: int | None = None,
    text_field: str | None = None,
    document: bool = False,
    lines: bool = False,
    model: str | None = None,
    encoder: str | Path | None = None,
    recipe: str | Path | None = None,
    config: dict[str, Any] | None = None,
    **reading: Unpack[AnnotationOptions],
) -> DataReport | SchemaReport:
    """Find what annotated data holds, and what even a perfect model could not learn from it.

    Given a schema, find each relation's best and borderline triples in a sample of a corpus.

    Args:
        data: A path, a Hub dataset id, a DataFrame, a `Dataset`, dicts or `Document`s. Or a
            schema file, or what `load` returned for one.
        unlabelled: For a schema, the corpus to try it on, as `predict` reads it.
        sample: How many of its sentences to read. By default, as many as a minute allows.
        text_field: The corpus's field or column with the text.
        document: Read a text file as one document.
        lines: Read each line of a text file as a document.
        model: The architecture, "spn" or "sdn".
        encoder: The encoder, or the trained model, that training would start from.
        recipe: A YAML file of settings.
        config: The model's options, such as `{"window_size": 256}`.
        **reading: How the annotations are read.

    Returns:
        A report with the counts, `best_recall` and everything `lost`. Print it for the
        command's text; `to_dict()` gives what `--json` prints.
    """
    # Annotations may be JSON too.
    is_yaml = is_schema(data) and not str(data).lower().endswith(".json")
    if unlabelled is not None or is_yaml or isinstance(data, SchemaExtractor):
        if not isinstance(data, SchemaExtractor) and not is_schema(data):
            raise TercetError(f"{option('unlabelled')} is for trying a schema file on a corpus")
        corpus = None
        if unlabelled is not None:  # A wrong path is reported before the models are loaded.
            corpus = iter(
                open_corpus(unlabelled, text_field=text_field, document=document, lines=lines)
            )
        return preview(cast(SchemaExtractor, as_extractor(cast("Model", data))), corpus, sample)
    chosen = Recipe.load(recipe, {"model": model, "encoder": encoder, "config": config})
    annotations = AnnotationStream(data, **reading)
    stream, first = iter(annotations), []
    characters = triples = 0
    for each in stream:
        first.append(each)
        characters += len(each.text)
        triples += len(each.triples)
        if characters > SIZING_CHARACTERS and triples:
            logger.warning(
                "Windows are sized from the first %s texts; `train` sizes them from all.",
                f"{len(first):,}",
            )
            break
    start = StartingPoint.choose(chosen, first)
    gc.freeze()  # Or a quarter of the time goes to searching torch's objects for garbage.
    try:
        return check_data(
            annotations,
            start.config,
            start.tokenizer,
            start.tokens if characters <= SIZING_CHARACTERS else None,
            stream=chain(first, stream),
            growing=start.config.sized_for(0).keys() - chosen.config.keys(),
        )
    finally:
        gc.unfreeze()
