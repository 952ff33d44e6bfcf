"""`tercet.suggest`: the sentences to annotate next, with the model's triples filled in."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any, Unpack

from tercet.core.document import Document
from tercet.core.extractor import Extractor
from tercet.data import Source
from tercet.data.annotations import counted
from tercet.data.converting import writer_for
from tercet.data.corpus import Corpus, CorpusOptions, InputText, open_corpus
from tercet.data.corpus.prose import ProseOrLinesError
from tercet.data.corpus.sampling import FEWEST_LETTERS, MOST_CHARACTERS, sample_sentences
from tercet.data.fields import UNTYPED
from tercet.data.writers import label_studio
from tercet.data.writing import output_stream
from tercet.errors import TercetError, option
from tercet.labelling.choosing import choose, read_pool
from tercet.runtime.loading import Model, as_extractor
from tercet.storage.ownership import check_output

logger = logging.getLogger(__name__)

# The default pool: so many sentences, or as many as the model reads in so many seconds.
POOL = 20_000
POOL_SECONDS = 120

_TOOLS = ("csv", "label-studio", "doccano")


def suggest(
    model: Model,
    corpus: Source,
    *,
    count: int = 200,
    output: str | Path | None = None,
    to: str | None = None,
    done: Source | Sequence[Source] | None = None,
    pool: int | None = None,
    seed: int = 0,
    device: str | None = None,
    overwrite: bool = False,
    **reading: Unpack[CorpusOptions],
) -> list[Document]:
    """Choose the sentences to annotate next, and fill in the model's triples.

    Args:
        model: A model's folder or Hub id, a schema file, or a loaded model.
        corpus: The texts, as `predict` takes them.
        count: How many sentences to choose.
        output: The file for the annotator. Label Studio's labelling config goes to OUTPUT.xml.
        to: Its format: "label-studio", "doccano", or "csv" for a spreadsheet, which is the
            default for an `output` that ends in .csv or .xlsx.
        done: Annotated data or an earlier batch, or a list of them. Their sentences are left out.
        pool: Choose from a random sample of this many sentences. The default is 20,000, or as many
            as the model reads in two minutes.
        seed: The seed of that sample.
        device: Such as "cpu" or "cuda:1". The default is a GPU if there is one.
        overwrite: Replace files that Tercet did not write, or that have changed since.
        **reading: How to read `corpus`, as in `predict`.

    Returns:
        The chosen sentences. Their triples are predictions, and not yet gold.
    """
    if count < 1 or (pool is not None and pool < 1):
        raise TercetError(f"{option('count')} and {option('pool')} must be at least 1")
    source, finished = open_corpus(corpus, **reading), [*map(open_corpus, _sources(done))]
    path = None if output is None else Path(output).expanduser()
    files, write = _target(path, to, [source, *finished]) if path else ([], None)
    check_output(*files, overwrite=overwrite)
    # A wrong path is reported before the model takes its seconds to load.
    documents, done_texts = iter(source), [text for each in finished for text in _texts(each)]
    extractor = as_extractor(model, device=device)

    size = max(pool or POOL, count)
    sample = sample_sentences(documents, done_texts, size, seed, extractor.config.abbreviations)
    logger.info(
        "%s: %s already done, %s under %d letters or over %s characters",
        *(counted(sample.sentences, "sentence"), f"{sample.done:,}", f"{sample.unfit:,}"),
        *(FEWEST_LETTERS, f"{MOST_CHARACTERS:,}"),
    )
    if not sample.candidates:
        raise TercetError(f"{source.name} has no sentence left to suggest")
    # Those that a smaller sample would keep come first, so that `pool` repeats a timed choice.
    sentences = sample.candidates[::-1]
    read = read_pool(extractor, [s.text for s in sentences], count, inf if pool else POOL_SECONDS)
    if len(read) < len(sentences):
        again = option("pool", len(read))
        logger.info("The model read %s in the time; %s repeats this choice", len(read), again)
    for remark in extractor.remarks():
        logger.warning("%s", remark)
    chosen = choose(read, extractor.config.threshold, count, done_texts)
    candidates = [sentences[position] for position, _ in chosen]
    found = extractor.documents([each.text for each in candidates], extractor.options())
    batch = [replace(d, id=each.id) for d, each in zip(found, candidates, strict=True)]
    reasons = ", ".join(f"{n:,} {why}" for why, n in Counter(why for _, why in chosen).items())
    logger.info("Chose %s: %s", counted(len(batch), "sentence"), reasons)

    if write:
        with output_stream(files[0], overwrite=overwrite) as stream:
            write(batch, stream, predictions=True)
            for path in files[1:]:
                with output_stream(path, overwrite=overwrite) as config:
                    config.write(f"{_labelling_config(extractor, batch)}\n".encode())
        logger.info("Wrote %s", ", and the project's labelling config to ".join(map(str, files)))
        if to == "doccano":
            approved = option("format", "doccano-approved")
            logger.info("Export only the approved texts, and read them with %s", approved)
    return batch


def _target(output: Path, to: str | None, inputs: list[Corpus]) -> tuple[list[Path], Any]:
    """The files to write, and the writer of the first."""
    to = to or ("csv" if output.suffix.lower() in (".csv", ".xlsx") else "")
    if to not in _TOOLS:
        raise TercetError(f"say what {output} is for, with {option('to')}: {', '.join(_TOOLS)}")
    files = [output, Path(f"{output}.xml")] if to == "label-studio" else [output]
    if read := [path for path in files if any(source.includes(path) for source in inputs)]:
        raise TercetError(f"{read[0]} is part of the input; choose another {option('output')}")
    return files, writer_for(to, output)


def _sources(done: Any) -> list[Source]:
    """A list is one source if it holds records, and otherwise a source in each item."""
    if isinstance(done, list | tuple) and not any(isinstance(x, dict | Document) for x in done):
        return list(done)
    return [] if done is None else [done]


def _texts(done: Corpus) -> Iterator[str]:
    try:
        documents: Iterable[InputText] = iter(done)
    except ProseOrLinesError:  # Only its sentences matter, so both readings serve.
        documents = chain(replace(done, lines=True), replace(done, document=True))
    for document in documents:
        if document.error:
            logger.warning("%s may be suggested again: %s", document.origin, document.error)
        yield document.text


def _labelling_config(extractor: Extractor, batch: Sequence[Document]) -> str:
    untyped = any(entity.type is None for document in batch for entity in document.entities)
    types = [*extractor.config.entity_types, *[UNTYPED] * untyped]
    return label_studio.labelling_config(extractor.config.relations, types)
