"""An output file that a killed job can continue, and the state file that makes this safe.

The state file is JSON Lines: a header that says which job this is, an entry per chunk, and a last
line once the job has finished. An entry is on disk before its chunk's output, so whatever a kill
leaves in the output can be checked against it.
"""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from tercet.corpus.chunks import Chunk, Result, fingerprint
from tercet.errors import TercetError

STATE_VERSION = 1

_FORMAT = "tercet-predict-state"
_FINISHED = b'{"finished": true}\n'
_RECORD_START = b'{"id": '


class ForeignOutputError(TercetError):
    """The output file holds something other than the beginning of this job's results."""


@dataclass
class Totals:
    documents: int = 0
    triples: int = 0
    failed: int = 0

    def add(self, documents: int, triples: int, failed: int) -> None:
        self.documents += documents
        self.triples += triples
        self.failed += failed


def state_path(output: Path) -> Path:
    return Path(f"{output}.state")


def is_unfinished(output: Path) -> bool:
    """Whether `output` comes from a job that is still running or was stopped."""
    state = state_path(output)
    if not state.is_file():
        return False
    with state.open("rb") as file:
        file.seek(max(0, state.stat().st_size - len(_FINISHED)))
        return file.read() != _FINISHED


class Journal:
    """Appends chunks to `output`. `job` holds everything but the input that decides its content."""

    def __init__(self, output: Path, job: Mapping[str, Any]) -> None:
        self._output = output
        self._state = state_path(output)
        self._header = _line({"format": _FORMAT, "version": STATE_VERSION, "job": job})
        # How much of each file is good. The rest is cut off at the next write, and not before.
        self._output_size = self._state_size = 0

    def resume(self, chunks: Iterator[Chunk]) -> tuple[Totals, Iterator[Chunk]]:
        """Check the output against the input; return what is done and the chunks that are not."""
        totals = Totals()
        if not self._output.exists() or not self._output.stat().st_size:
            return totals, chunks
        if not self._state.is_file():
            raise self._foreign(f"exists, and has no {self._state.name} to continue from")
        with self._state.open("rb") as state, self._output.open("rb") as output:
            self._check_header(state.readline())
            sizes = 0, state.tell()
            for line in state:
                if line == _FINISHED:
                    if next(chunks, None) is not None:
                        raise self._foreign("was made from another input, with fewer documents")
                    break
                if not line.endswith(b"\n"):
                    break
                entry = self._parse(line, "input", "checksums", "triples", "failed")
                chunk = next(chunks, [])
                if fingerprint(chunk) != entry["input"]:
                    first, last = totals.documents + 1, totals.documents + len(entry["checksums"])
                    raise self._foreign(
                        f"was made from another input: documents {first:,} to {last:,} differ"
                    )
                if not self._is_whole(output, entry["checksums"], totals.documents):
                    chunks = chain([chunk], chunks)
                    break
                totals.add(len(chunk), entry["triples"], entry["failed"])
                sizes = output.tell(), state.tell()
            if output.read(1):
                raise self._foreign(f"was changed: the job ended at line {totals.documents:,}")
        self._output_size, self._state_size = sizes
        return totals, chunks

    def append(self, chunk: Chunk, result: Result) -> None:
        entry = {
            "input": fingerprint(chunk),
            "checksums": [zlib.crc32(line) for line in result.lines],
            "triples": result.triples,
            "failed": len(result.failures),
        }
        self._write(_line(entry), b"".join(result.lines))

    def finish(self) -> None:
        self._write(_FINISHED, b"")

    def _write(self, entry: bytes, records: bytes) -> None:
        if not self._state_size:
            entry = self._header + entry
        with self._output.open("ab") as output, self._state.open("ab") as state:
            # In this order, the output never holds anything that the state does not describe.
            output.truncate(self._output_size)
            state.truncate(self._state_size)
            for file, content in ((state, entry), (output, records)):
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._state_size += len(entry)
        self._output_size += len(records)

    def _is_whole(self, output: BinaryIO, checksums: list[int], lines_before: int) -> bool:
        for number, checksum in enumerate(checksums, start=lines_before + 1):
            line = output.readline()
            if not line.endswith(b"\n") and _RECORD_START.startswith(line[: len(_RECORD_START)]):
                return False
            if zlib.crc32(line) != checksum:
                raise self._foreign(f"was changed at line {number:,} after the job wrote it")
        return True

    def _check_header(self, line: bytes) -> None:
        header = self._parse(line, "format", "version")
        if (header["format"], header["version"]) != (_FORMAT, STATE_VERSION):
            raise self._foreign(
                f"has a state file of version {header['version']}, and this Tercet reads version "
                f"{STATE_VERSION}"
            )
        before = self._parse(line, "job")["job"]
        for name, value in json.loads(self._header)["job"].items():
            if before.get(name) != value:
                then, now = json.dumps(before.get(name)), json.dumps(value)
                raise self._foreign(f"was made with another {name} ({then}, and now {now})")

    def _parse(self, line: bytes, *keys: str) -> dict[str, Any]:
        try:
            entry = json.loads(line)
            return {key: entry[key] for key in keys}
        except (ValueError, KeyError, TypeError):
            raise self._foreign(f"cannot be continued: {self._state.name} is damaged") from None

    def _foreign(self, cause: str) -> ForeignOutputError:
        return ForeignOutputError(
            f"{self._output} {cause}. Choose another --output, or replace it with --overwrite"
        )


def _line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
