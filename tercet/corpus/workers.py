"""Shares chunks among the processes that `accelerate launch` or `torchrun` started.

Only the first process reads the input and writes the output, so machines need no shared disk.
torch is imported only where there are several, since an exported model runs without it.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any

from tercet.corpus.chunks import Result, Task
from tercet.errors import TercetError

# The others wait while the first process rereads the finished part of a corpus, however long.
_PATIENCE = timedelta(days=7)
# Where torchrun, Accelerate and the kinds of MPI put the number of processes.
_SIZES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")

Work = Callable[[Task], Result]


@dataclass(frozen=True)
class Workers:
    """The job's processes, as one of them sees them."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0

    @property
    def name(self) -> str:
        return f"Process {self.rank + 1} of {self.size}" if self.size > 1 else "The model"

    def device(self, chosen: str | None) -> str | None:
        """Give each process of a machine its own GPU, unless the user named one."""
        if self.size == 1 or chosen not in (None, "cuda"):
            return chosen
        from torch import cuda

        return f"cuda:{self.local_rank % cuda.device_count()}" if cuda.is_available() else chosen

    def check_same(self, settings: Any) -> None:
        if self.size > 1:
            everyone = [None] * self.size
            with _exchange() as dist:
                dist.all_gather_object(everyone, settings)
            if any(other != settings for other in everyone):
                raise TercetError(f"the processes differ in their model or options: {everyone}")

    def predict(self, work: Work, tasks: Iterator[Task]) -> Iterator[tuple[Task, Result]]:
        """In the first process: hand out a chunk each, and yield the results in order."""
        while dealt := list(islice(tasks, self.size)):
            mine = self._deal(dealt + [dealt[0]._replace(chunk=[])] * (self.size - len(dealt)))
            yield from zip(dealt, self._collect(work(mine)), strict=False)

    def serve(self, work: Work) -> None:
        """In the other processes: predict what is handed out, until dismissed."""
        while (task := self._deal(None)) is not None:
            self._collect(work(task))

    def dismiss(self) -> None:
        if self.size > 1:
            self._deal([None] * self.size)

    def _deal(self, shares: list[Any] | None) -> Any:
        mine = [None]
        with _exchange() as dist:
            dist.scatter_object_list(mine, shares, src=0)
        return mine[0]

    def _collect(self, mine: Result) -> list[Result]:
        results = [mine] * self.size
        with _exchange() as dist:
            dist.gather_object(mine, None if self.rank else results, dst=0)
        return results


@contextmanager
def join_workers() -> Iterator[Workers]:
    if all(os.environ.get(name, "1") == "1" for name in _SIZES):
        yield Workers()
        return
    # transformers imports this, and its default arguments keep whatever group exists by then. That
    # group's threads would outlive the job, and now and then abort the process as it exits.
    import torch.distributed.nn  # noqa: F401
    from accelerate.utils import get_cpu_distributed_information

    launch = get_cpu_distributed_information()
    # Only text and records travel, so gloo serves on every kind of device.
    with _exchange() as dist:
        dist.init_process_group(
            "gloo", rank=launch.rank, world_size=launch.world_size, timeout=_PATIENCE
        )
    try:
        yield Workers(launch.rank, launch.world_size, launch.local_rank)
    finally:
        dist.destroy_process_group()


@contextmanager
def _exchange() -> Iterator[Any]:
    import torch.distributed

    try:
        yield torch.distributed
    except (RuntimeError, ValueError) as error:
        raise TercetError(f"cannot reach the job's other processes: {error}") from error
