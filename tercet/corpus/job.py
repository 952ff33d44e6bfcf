"""Runs an extractor over a corpus, in order, in flat memory, from where it last stopped."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from tercet.corpus.chunks import Chunk, Result, split_into_chunks
from tercet.corpus.journal import ForeignOutputError, Journal, Totals, state_path
from tercet.corpus.sources import Corpus
from tercet.errors import TercetError

logger = logging.getLogger(__name__)

# Takes chunks and yields each with its result, in order, wherever the work is done.
PredictChunks = Callable[[Iterator[Chunk]], Iterator[tuple[Chunk, Result]]]


def run_job(
    corpus: Corpus,
    predict: PredictChunks,
    output: Path | None = None,
    *,
    settings: Mapping[str, Any],
    overwrite: bool = False,
) -> Totals:
    """Write a record per document to `output`, or standard output; return the whole job's totals.

    An `output` begun with the same `settings` and documents is continued. Any other is refused or,
    with `overwrite`, replaced.
    """
    chunks = split_into_chunks(corpus)
    if output is None:
        return _run(corpus, predict(chunks), _print_chunk, Totals())

    if corpus.includes(output) or corpus.includes(state_path(output)):
        raise TercetError(f"{output} is part of the input; choose another --output")
    if output.exists() and not output.is_file():
        raise TercetError(f"{output} is not a regular file; choose another --output")
    output.parent.mkdir(parents=True, exist_ok=True)
    with _locked(output):
        journal, done = Journal(output, settings), Totals()
        # Finding out that the output is foreign uses up documents, and a pipe has no way back.
        if corpus.can_be_reread or not overwrite:
            try:
                done, chunks = journal.resume(chunks)
            except ForeignOutputError:
                if not overwrite:
                    raise
                chunks = split_into_chunks(corpus)
        if done.documents:
            logger.info("%s already holds %s documents", output, f"{done.documents:,}")
        totals = _run(corpus, predict(chunks), journal.append, done)
        journal.finish()
    return totals


def _run(
    corpus: Corpus,
    results: Iterator[tuple[Chunk, Result]],
    write: Callable[[Chunk, Result], None],
    done: Totals,
) -> Totals:
    totals, started = replace(done), time.perf_counter()
    progress = tqdm(
        total=corpus.estimate_size(),
        initial=done.documents,
        unit=" documents",
        leave=False,
        # A log file gets a line now and then, not an animation.
        **({} if sys.stderr.isatty() else {"mininterval": 10, "maxinterval": 60, "delay": 10}),
    )
    with progress, logging_redirect_tqdm([logging.getLogger("tercet")]):
        for chunk, result in results:
            for failure in result.failures:
                logger.warning("Bad document, id %r (%s): %s", *failure)
            write(chunk, result)
            totals.add(len(chunk), result.triples, len(result.failures))
            progress.update(len(chunk))

    summary = f"{totals.documents:,} documents, {totals.triples:,} triples, {totals.failed:,} bad"
    if predicted := totals.documents - done.documents:
        summary += f"; {predicted / (time.perf_counter() - started):,.1f} documents a second"
    logger.info(summary)
    if not totals.documents:
        logger.warning("The input holds no documents.")
    if totals.failed:
        logger.warning('Each bad document has a record in its place, with the cause in "error".')
    return totals


def _print_chunk(_: Chunk, result: Result) -> None:
    with tqdm.external_write_mode():
        sys.stdout.buffer.writelines(result.lines)
        sys.stdout.buffer.flush()


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    """The system drops this lock when its process dies, so a kill leaves nothing to clean up."""
    lock = FileLock(output.with_name(f".{output.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise TercetError(f"another job is writing {output}") from None
    try:
        yield
    finally:
        lock.release()
