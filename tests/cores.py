"""Giving a test several cores, whatever the machine has, and seeing which process did the work."""

import os
import sys
import time
from pathlib import Path

import pytest
from scripted import ScriptedBackend

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux")
# The same for a program that a test starts.
THREE_CORES = """
from tercet.runtime import pool
pool.usable_cores, pool.spare_memory = lambda: 3, lambda: 2**40
"""


def give_cores(monkeypatch, count=3):
    monkeypatch.setattr("tercet.runtime.pool.usable_cores", lambda: count)
    monkeypatch.setattr("tercet.runtime.pool.spare_memory", lambda: 2**40)


class SigningBackend(ScriptedBackend):
    """Each process that runs it leaves its id in `folder`, and waits while `hold` is there."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.hold = Path(folder, "processes"), Path(folder, "hold")
        self.folder.mkdir(exist_ok=True)

    def __call__(self, batch, threshold):
        (self.folder / str(os.getpid())).touch()
        wait_until(lambda: not self.hold.exists())
        return super().__call__(batch, threshold)

    def processes(self):
        return {int(path.name) for path in self.folder.iterdir()}


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
