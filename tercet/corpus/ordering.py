"""Working ahead of a job's input. What comes before a fault in the input is still given out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import Never, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Tasks under way for each core or GPU, so that a slow one holds up none of the others.
TASKS_AHEAD = 4


def in_order(
    submit: Callable[[T], Future[R]], items: Iterable[T], ahead: Callable[[], float]
) -> Iterator[tuple[T, R]]:
    """Each item with its result, while up to `ahead()` later ones are under way."""
    pending: deque[tuple[T, Future[R]]] = deque()
    faults: list[Exception] = []
    for task in _until_fault(((item, submit(item)) for item in items), faults):
        pending.append(task)
        while pending and (pending[0][1].done() or len(pending) > ahead()):
            item, future = pending.popleft()
            yield item, future.result()
    yield from ((item, future.result()) for item, future in pending)
    yield from _raising(faults)


def peek(items: Iterator[T], most: int) -> tuple[int, Iterator[T]]:
    """How many items there are, up to `most`, and all of them."""
    faults: list[Exception] = []
    first = list(_until_fault(islice(items, most), faults))
    return len(first), chain(first, _raising(faults), items)


def _until_fault(items: Iterator[T], faults: list[Exception]) -> Iterator[T]:
    try:
        yield from items
    except Exception as error:
        faults.append(error)


def _raising(faults: list[Exception]) -> Iterator[Never]:
    for fault in faults:
        raise fault
    yield from ()
