"""The processes of a run, their devices and their trackers."""

import logging
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState, is_initialized
from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

from tercet.errors import TercetError


@contextmanager
def assemble(
    mixed_precision: str | None, trackers: Sequence[str], output: Path
) -> Iterator[Accelerator]:
    """An Accelerator, with only the main process speaking."""
    for name in trackers:
        if name not in LOGGER_TYPE_TO_CLASS:
            raise TercetError(f"no tracker {name!r}; choose from {', '.join(LOGGER_TYPE_TO_CLASS)}")
        if name not in map(str, get_available_trackers()):
            raise TercetError(f"the tracker {name} is not installed: pip install {name}")
    # Accelerate keeps the first precision for the life of a process, and a notebook trains often.
    if is_initialized():
        AcceleratorState._reset_state()
    try:
        team = Accelerator(
            mixed_precision=mixed_precision,
            log_with=list(trackers) or None,
            project_dir=output / "logs",
        )
    except ValueError as error:
        raise TercetError(str(error)) from error
    logger = logging.getLogger("tercet")
    level = logger.level
    if not team.is_main_process:
        logger.setLevel(logging.ERROR)
    try:
        yield team
    finally:
        logger.setLevel(level)
        for tracker in team.trackers:
            tracker.finish()


def disband() -> None:
    """Close the connections between processes, as a command ends."""
    PartialState().destroy_process_group()


def describe(team: Accelerator) -> str:
    if team.device.type == "cuda":
        each = torch.cuda.get_device_name(team.device)
    elif team.device.type == "cpu":
        threads = torch.get_num_threads()
        each = f"{platform.machine()} CPU, {threads} thread{'s' * (threads > 1)}"
    else:
        each = team.device.type
    return each if team.num_processes == 1 else f"{team.num_processes} processes, each on {each}"
