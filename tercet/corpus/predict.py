"""`tercet.predict`: a model over a corpus, on every core or process that it is given."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from tercet.core.document import Record
from tercet.core.extractor import Extractor, Options
from tercet.corpus.chunks import Chunk, Result, Task, run_task
from tercet.corpus.job import Stream, run_job
from tercet.corpus.journal import Totals
from tercet.corpus.local import predict_locally, read_locally
from tercet.corpus.workers import join_workers
from tercet.data import Source
from tercet.data.corpus import Corpus, CorpusOptions, open_corpus
from tercet.errors import TercetError, option
from tercet.runtime.loading import Model, as_extractor, source_of
from tercet.runtime.pool import Pool

logger = logging.getLogger(__name__)

RunTasks = Callable[[Iterator[Task]], Iterator[tuple[Task, Result]]]


def predict(
    model: Model,
    corpus: Source,
    output: str | Path | None = None,
    *,
    overwrite: bool = False,
    threshold: float | None = None,
    precision: float | None = None,
    relation: Iterable[str] | None = None,
    seen_types_only: bool = False,
    batch_size: int | None = None,
    device: str | None = None,
    int8: bool = False,
    dtype: str | None = None,
    ray: bool = False,
    **reading: Unpack[CorpusOptions],
) -> list[Record] | Path:
    """Find the triples in a corpus. Called again, a stopped job goes on where it was.

    A document that cannot be read or predicted is logged, and its record has an "error".

    Args:
        model: A name for `load`, or what `load` or `train` returned.
        corpus: A file, a folder, a Hub dataset, a table, or a list of strings or of records.
        output: The file to write or to continue: JSON Lines, unless it ends in .gz or .parquet.
        overwrite: Replace an output that this job cannot continue.
        threshold: The lowest score to keep. By default, the model's own.
        precision: Use the threshold that gave this precision in validation.
        relation: Keep only these relations.
        seen_types_only: Keep only the pairs of entity types that each relation had in training.
        batch_size: Windows of text in a batch. By default, they fill a budget of tokens.
        device: As in `load`.
        int8: As in `load`.
        dtype: As in `load`.
        ray: Share the work among the nodes of the Ray cluster that is running.
        **reading: How to read `corpus`: `text_field`, `id_field`, `keep_field`, `input_format`,
            `encoding`, `document` and `lines`.

    Returns:
        A record for each document, in order. With `output`, the path of the file that holds them.
    """
    records: list[Record] = []
    path = Path(output).expanduser() if output else None
    predict_corpus(
        model,
        open_corpus(corpus, **reading),
        path or (lambda chunk: records.extend(map(json.loads, chunk))),
        overwrite=overwrite,
        threshold=threshold,
        precision=precision,
        relations=relation,
        seen_types_only=seen_types_only,
        batch_size=batch_size,
        device=device,
        int8=int8,
        dtype=dtype,
        ray=ray,
    )
    return path or records


def predict_corpus(
    model: Model,
    corpus: Corpus,
    output: Path | Stream,
    *,
    overwrite: bool,
    device: str | None,
    int8: bool,
    dtype: str | None,
    ray: bool,
    **call_options: Any,
) -> Totals:
    """`predict` for a caller that streams or counts. Only the first process has the totals."""
    with join_workers() as workers, ExitStack() as stack:
        here = device
        if isinstance(model, str | Path):
            here = "cpu" if ray else device if int8 else workers.device(device)
        extractor = as_extractor(model, device=here, int8=int8, dtype=dtype)
        options = extractor.options(**call_options)
        if precision := call_options.get("precision"):
            logger.info("A precision of %g takes the threshold %g", precision, options.threshold)
        # Batch size and device are left out, so that a job can go on on another machine.
        settings = _identity(extractor) | {
            "--threshold": options.threshold,
            "--relation": None if options.relations is None else sorted(options.relations),
            "--seen-types-only": options.seen_types_only,
            "--keep-field": list(corpus.fields.keep) or None,
        }
        workers.check_same(settings)
        if ray:
            if workers.size > 1:
                raise TercetError(f"use a launcher or {option('ray', True)}, not both")
            from tercet.corpus.cluster import Cluster, on_cluster  # Brings Ray.

            source = source_of(extractor)
            chosen = device if isinstance(model, str | Path) else source.device
            predict: RunTasks = Cluster(source, chosen).predict
            corpus = on_cluster(corpus)
        else:
            logger.info("%s runs on %s", workers.name, extractor.backend.device)
            work = partial(run_task, extractor)
            if workers.rank:
                workers.serve(work)
                return Totals()
            if workers.size > 1:
                predict = partial(workers.predict, work)
            else:
                pool = stack.enter_context(Pool(extractor))
                predict = partial(predict_locally, pool, not corpus.can_be_reread)
                corpus = replace(corpus, map_files=partial(read_locally, pool))
        totals = run_job(
            corpus,
            partial(_predict_chunks, extractor, options, predict),
            output,
            settings=settings,
            chunk_characters=extractor.chunk_characters,
            overwrite=overwrite,
        )
        workers.dismiss()
        return totals


def _predict_chunks(
    extractor: Extractor,
    options: Options,
    predict: RunTasks,
    chunks: Iterator[Chunk],
    counts: Counter[str],
) -> Iterator[tuple[Chunk, Result]]:
    for task, result in predict(Task(chunk, options, counts) for chunk in chunks):
        counts.update(result.counts)
        yield task.chunk, result
    for remark in extractor.remarks(counts):
        logger.warning(remark)


def _identity(extractor: Extractor) -> dict[str, Any]:
    if extractor.source:
        source = source_of(extractor)
        dtype = None if source.dtype == "float32" else source.dtype
        return {"model": source.fingerprint, "--int8": source.int8, "--dtype": dtype}
    # A pipeline's weights may have changed since they were loaded.
    digest = hashlib.sha256(repr(extractor.config).encode())
    if model := getattr(extractor.backend, "model", None):
        for weight in model.state_dict().values():
            digest.update(weight.cpu().float().numpy().tobytes())
    return {"model": digest.hexdigest()[:16]}
