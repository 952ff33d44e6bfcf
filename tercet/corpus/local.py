"""Shares a job's files and chunks among the cores of this machine."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from tercet.core.extractor import Extractor
from tercet.corpus.chunks import Result, Task, run_task
from tercet.corpus.ordering import TASKS_AHEAD, in_order, peek
from tercet.data.corpus import InputText
from tercet.data.documents import DOCUMENT_SUFFIXES
from tercet.runtime.pool import Pool

# Workers are started to read files only once reading has taken longer than their start will.
SECONDS_OF_READING = 0.3


def predict_locally(
    pool: Pool, is_stream: bool, tasks: Iterator[Task]
) -> Iterator[tuple[Task, Result]]:
    here = partial(run_task, pool.extractor)
    if pool.can_predict:
        # A smaller job would leave workers idle, and is done sooner by the model's own threads.
        count = fewest = 2 * math.isqrt(pool.size) + 1
        if is_stream:  # Its next chunks may be long in coming, so they are not waited for.
            yield from ((task, here(task)) for task in islice(tasks, fewest))
        else:
            count, tasks = peek(tasks, fewest)
        if count == fewest:
            submit = partial(pool.submit, run_task)
            yield from in_order(submit, tasks, lambda: TASKS_AHEAD * pool.size)
    elif pool.size > 1:  # While the GPU works, this thread reads and writes.
        with ThreadPoolExecutor(1, "tercet-model") as thread:
            yield from in_order(partial(thread.submit, here), tasks, lambda: 1)
    yield from ((task, here(task)) for task in tasks)


def read_locally(
    pool: Pool, read: Callable[[Path], InputText], paths: Iterator[Path]
) -> Iterator[InputText]:
    """The workers parse PDFs and their like, which take as long as the model."""
    seconds = 0.0

    def submit(path: Path) -> Future[InputText]:
        nonlocal seconds
        is_slow = path.suffix.lower() in DOCUMENT_SUFFIXES
        if is_slow and seconds >= SECONDS_OF_READING:
            return pool.submit(_read, read, path)
        started, done = time.perf_counter(), Future[InputText]()
        done.set_result(read(path))
        seconds += is_slow * (time.perf_counter() - started)
        return done

    if pool.size == 1:
        return map(read, paths)
    return (text for _, text in in_order(submit, paths, lambda: TASKS_AHEAD * pool.size))


def _read(_: Extractor, read: Callable[[Path], InputText], path: Path) -> InputText:
    return read(path)
