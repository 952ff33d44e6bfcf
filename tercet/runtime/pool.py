"""A process for each core, all sharing one loaded model.

A model's own threads leave the Python around it on one core, and stall when a core is taken from
them. These processes are forked, so they start at once, share the weights, and import no script
again. That is safe only on Linux; elsewhere the model's threads do the work.
"""

import gc
import logging
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any, NoReturn, Self, TypeVar

from tercet.core.extractor import Extractor
from tercet.errors import TercetError
from tercet.runtime.cores import limit_kernel_caches, spare_memory, usable_cores
from tercet.runtime.loading import load_again_if_export

T = TypeVar("T")

# Set aside for each worker's batches and documents. The weights are shared.
WORKER_BYTES = 400 * 2**20
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class WorkerLostError(TercetError):
    pass


class Pool:
    """Its `size` is 1 where there is no room for two workers. The caller then does the work."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        self.size = 1
        if sys.platform == "linux":
            self.size = max(1, min(usable_cores(), spare_memory() // WORKER_BYTES))
        self._workers: dict[int, Connection] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        # Each waits for one worker. With `ProcessPoolExecutor`, a running task cannot be stopped.
        self._threads = ThreadPoolExecutor(self.size, "tercet-worker")

    @property
    def can_predict(self) -> bool:
        """A forked process cannot use its parent's GPU."""
        return self.size > 1 and str(self.extractor.backend.device) == "cpu"

    def start(self) -> None:
        if self._workers:
            return
        with _as_a_worker():
            extractor = load_again_if_export(self.extractor) if self.can_predict else self.extractor
            gc.freeze()  # Or a collection, in any of the processes, would copy every shared page.
            for _ in range(self.size):
                ours, theirs = Pipe()
                if not (pid := os.fork()):
                    _work(extractor, theirs)
                theirs.close()
                self._workers[pid] = ours
                self._idle.put(ours)

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Run `work(extractor, *arguments)` on the first worker that is free."""
        self.start()
        return self._threads.submit(self._call, work, arguments)

    def _call(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        connection = self._idle.get()
        try:
            connection.send((work, arguments))
            outcome, log = connection.recv()
        except (EOFError, OSError):
            raise WorkerLostError(
                "a worker process ended. If memory ran out, use fewer than "
                f"{self.size} by setting OMP_NUM_THREADS"
            ) from None
        finally:
            self._idle.put(connection)
        for record in log:
            logging.getLogger(record.name).handle(record)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pid in self._workers:  # They hold nothing that is worth waiting for.
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._threads.shutdown(cancel_futures=True)
        if self._workers:
            gc.unfreeze()
        for pid, connection in self._workers.items():
            connection.close()
            with suppress(ChildProcessError):  # The program may ignore its children's ends.
                os.waitpid(pid, 0)


@contextmanager
def _as_a_worker() -> Iterator[None]:
    """What is loaded or forked inside takes one thread. A fork also leaves Ctrl-C and SIGTERM,
    which often go to a whole group of processes, to its parent."""
    before = {name: os.environ.get(name) for name in _ONE_THREAD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    os.environ.update(_ONE_THREAD)
    try:
        yield
    finally:
        for name, value in before.items():
            del os.environ[name]
            os.environ.update({} if value is None else {name: value})
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(extractor: Extractor, connection: Connection) -> NoReturn:
    try:
        _let_go_of_files(but=connection.fileno())
        threading.Thread(target=_end_with_parent, args=[connection]).start()
        limit_kernel_caches()
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        log: SimpleQueue[logging.LogRecord] = SimpleQueue()
        logger = logging.getLogger("tercet")
        logger.handlers, logger.propagate = [QueueHandler(log)], False
        while True:
            work, arguments = connection.recv()
            try:
                outcome = work(extractor, *arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())
                outcome = error
            connection.send((outcome, [log.get() for _ in range(log.qsize())]))
    finally:
        os._exit(1)  # Never into the parent's code.


def _let_go_of_files(but: int) -> None:
    """Or the parent's port, locks and pipes would stay open after it has closed them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        if descriptor not in (1, 2, but):
            os.dup2(nothing, descriptor)  # Closed, its number could go to another file.


def _end_with_parent(connection: Connection) -> None:
    hang_up = select.poll()
    hang_up.register(connection, select.POLLHUP)
    hang_up.poll()
    os._exit(1)
