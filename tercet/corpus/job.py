"""Runs an extractor over a corpus, in order, in flat memory, from where it last stopped."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from tercet.corpus.chunks import Chunk, Result, split_into_chunks
from tercet.corpus.journal import ForeignOutputError, Journal, Totals
from tercet.data.annotations import counted
from tercet.data.corpus import Corpus, InputText
from tercet.errors import TercetError, option
from tercet.storage.job_state import is_unfinished, state_path
from tercet.storage.locks import sole_writer

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_REPORTS = 10

# Takes chunks, and the job's counts to add to. Yields each chunk with its result, in order.
PredictChunks = Callable[[Iterator[Chunk], Counter[str]], Iterator[tuple[Chunk, Result]]]
# Takes the lines of each chunk, where no file is written.
Stream = Callable[[list[bytes]], None]


def run_job(
    corpus: Corpus,
    predict: PredictChunks,
    output: Path | Stream,
    *,
    settings: Mapping[str, Any],
    chunk_characters: int,
    overwrite: bool = False,
) -> Totals:
    """Write a record per document to `output`; return the whole job's totals.

    An `output` begun with the same `settings` and documents is continued. Any other is refused or,
    with `overwrite`, replaced.
    """
    if not isinstance(output, Path):
        done = Totals()
        results = predict(split_into_chunks(corpus, chunk_characters), done.counts)
        return _run(corpus, results, lambda _, result: output(result.lines), done)

    if corpus.includes(output) or corpus.includes(state_path(output)):
        raise TercetError(f"{output} is part of the input; choose another {option('output')}")
    with sole_writer(output):
        if output.suffix.lower() == ".parquet":
            from tercet.corpus.parquet import ParquetJournal  # Brings pyarrow.

            journal: Journal = ParquetJournal(output, settings, overwrite)
        else:
            journal = Journal(output, settings)
        done, documents = _resume(journal, corpus, overwrite)
        if done.documents:
            logger.info("%s already holds %s documents", output, f"{done.documents:,}")
        results = predict(split_into_chunks(documents, chunk_characters), done.counts)
        totals = _run(corpus, results, journal.append, done)
        journal.finish()
    return totals


def _resume(
    journal: Journal, corpus: Corpus, overwrite: bool
) -> tuple[Totals, Iterator[InputText]]:
    # Finding out that the output is foreign uses up documents, and a pipe has no way back.
    if corpus.can_be_reread or not overwrite:
        try:
            # A job goes on with the kinds of file that it began with, unless it is to be done over.
            goes_on = is_unfinished(journal.output) or not overwrite
            journal.suffixes = (goes_on and journal.suffixes_so_far()) or corpus.folder_suffixes
            return journal.resume(iter(replace(corpus, folder_suffixes=journal.suffixes)))
        except ForeignOutputError:
            if not overwrite:
                raise
    journal.suffixes = corpus.folder_suffixes
    return Totals(), iter(corpus)


def _run(
    corpus: Corpus,
    results: Iterator[tuple[Chunk, Result]],
    write: Callable[[Chunk, Result], None],
    done: Totals,
) -> Totals:
    totals = replace(done)
    started = reported = time.perf_counter()

    def summary() -> str:
        documents = counted(totals.documents, "document")
        triples = counted(totals.triples, "triple")
        text = f"{documents}, {triples}, {totals.failed:,} bad"
        rate = (totals.documents - done.documents) / (time.perf_counter() - started)
        return f"{text}; {rate:,.1f} documents a second" if rate else text

    # A terminal or a notebook gets a bar, and a log file a line now and then.
    on_terminal = sys.stderr.isatty() or "ipykernel" in sys.modules
    bar = tqdm(
        total=corpus.estimate_size() if on_terminal else None,
        initial=done.documents,
        unit=" documents",
        leave=False,
        mininterval=0,
        disable=not on_terminal,
    )
    with bar, logging_redirect_tqdm([logging.getLogger("tercet")]):
        for chunk, result in results:
            for failure in result.failures:
                logger.warning("Bad document, id %r (%s): %s", *failure)
            write(chunk, result)
            totals.add(len(chunk), result.triples, len(result.failures))
            bar.update(len(chunk))
            if not on_terminal and time.perf_counter() - reported >= SECONDS_BETWEEN_REPORTS:
                logger.info("So far %s", summary())
                reported = time.perf_counter()

    logger.info(summary())
    if not totals.documents:
        logger.warning("The input holds no documents.")
    if totals.failed:
        logger.warning('Each bad document has a record in its place, with the cause in "error".')
    return totals
