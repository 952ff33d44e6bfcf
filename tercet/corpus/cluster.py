"""Shares a job's files and chunks among the nodes of a Ray cluster.

Only the driver writes, so the job goes on after its loss as any other does. The work goes out as
tasks, which Ray schedules on whatever nodes there are, and runs again when a worker dies.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tercet.corpus.chunks import Result, Task, run_task
from tercet.corpus.ordering import TASKS_AHEAD, in_order
from tercet.data.corpus import Corpus, InputText
from tercet.errors import TercetError
from tercet.extras import needs_extra
from tercet.runtime.loading import Source

with needs_extra("ray"):
    import ray
    from ray.exceptions import RayError

logger = logging.getLogger(__name__)


class Cluster:
    def __init__(self, source: Source, device: str | None) -> None:
        if not ray.is_initialized():
            try:
                ray.init("auto")
            except ConnectionError:
                raise TercetError(
                    "found no Ray cluster: run this on one of its nodes, set RAY_ADDRESS, or "
                    "start one with `ray start --head`"
                ) from None
        resources = ray.cluster_resources()
        if device is None:
            likes_gpus = not source.int8 and not source.export_folder
            device = "cuda" if likes_gpus and "GPU" in resources else "cpu"
        # Ray shows each task its own GPU as the first.
        self._resource, device = ("CPU", "cpu") if device.startswith("cpu") else ("GPU", "cuda")
        self._predict = partial(_predict, replace(source, device=device))
        logger.info("Ray has %d %ss for the job", resources.get(self._resource, 0), self._resource)

    def predict(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Result]]:
        return _in_order(self._predict, tasks, self._resource)


def on_cluster(corpus: Corpus) -> Corpus:
    """The same corpus, but the nodes read a folder's files, for PDFs take as long as the model."""
    if isinstance(corpus.source, str) and (folder := Path(corpus.source).expanduser()).is_dir():
        return replace(corpus, source=str(folder.absolute()), map_files=_read_files)
    return corpus


def _read_files(read: Callable[[Path], InputText], paths: Iterable[Path]) -> Iterator[InputText]:
    """The driver reads a file that its node cannot see, so no shared disk is needed."""
    for path, document in _in_order(partial(_read_if_there, read), paths, "CPU"):
        yield document or read(path)


def _predict(source: Source, task: Task) -> Result:
    return run_task(source(), task)


def _read_if_there(read: Callable[[Path], InputText], path: Path) -> InputText | None:
    return read(path) if path.exists() else None


def _in_order(
    work: Callable[[Any], Any], items: Iterable[Any], resource: str
) -> Iterator[tuple[Any, Any]]:
    # By default, Ray ends a GPU's worker after each task, and the model would be loaded anew.
    task: Any = ray.remote(num_gpus=int(resource == "GPU"), max_calls=0)(lambda item: work(item))
    try:
        yield from in_order(
            lambda item: task.remote(item).future(),
            items,
            lambda: TASKS_AHEAD * ray.cluster_resources().get(resource, 1),
        )
    except RayError as error:
        raise TercetError(f"a Ray worker failed: {getattr(error, 'cause', error)}") from error
