"""An output file that a killed job can continue, and the state file that makes this safe.

The state file is JSON Lines: a header that says which job this is, an entry per chunk, and a last
line once the job has finished. An entry is on disk before its chunk's output, so whatever a kill
leaves in the output can be checked against it. In a gzipped output each chunk is a gzip member.
"""

import gzip
import io
import json
import logging
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from tercet.corpus.chunks import Chunk, Result, fingerprint
from tercet.corpus.earlier_jobs import earlier_suffixes, matches_as_written
from tercet.data.corpus import InputText
from tercet.errors import TercetError, option
from tercet.storage.disk import naming_full_disk
from tercet.storage.job_state import STATE_END, STATE_START, state_path
from tercet.storage.staging import GZIP_LEVEL, wants_gzip

logger = logging.getLogger(__name__)

STATE_VERSION = 1

_FORMAT = "tercet-predict-state"
RECORD_START = b'{"id": '
# The kinds of file that the job takes from a folder. Earlier releases wrote true, or nothing.
_SUFFIXES = "reads_documents"


class ForeignOutputError(TercetError):
    """The output file holds something other than the beginning of this job's results."""


@dataclass
class Totals:
    documents: int = 0
    triples: int = 0
    failed: int = 0
    # The sum of the chunks' `Result.counts`: a failed audit, say, still holds after a restart.
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, documents: int, triples: int, failed: int) -> None:
        self.documents += documents
        self.triples += triples
        self.failed += failed


class Journal:
    """Appends chunks to `records`, by default the output itself. `job` holds everything but the
    input that decides their content."""

    def __init__(self, output: Path, job: Mapping[str, Any], records: Path | None = None) -> None:
        self.output, self.records = output, records or output
        self._state, self._job = state_path(output), job
        self._gzip = wants_gzip(output)
        self.suffixes: tuple[str, ...] = ()
        # How much of each file is good. The rest is cut off at the next write, and not before.
        self._output_size = self._state_size = 0
        self._sizes_on_disk = _size(self.records), _size(self._state)
        # Not even `overwrite` is leave to replace this file, which the user never named.
        if not STATE_START.startswith(self._first_line()[: len(STATE_START)]):
            raise TercetError(
                f"{self._state} is not Tercet's, and is where the job's state goes. "
                f"Move it, or choose another {option('output')}"
            )

    def suffixes_so_far(self) -> tuple[str, ...] | None:
        """The kinds of file that the job in the output has taken from a folder, if there is one."""
        if not (_size(self.records) or _size(self.output)) or not _size(self._state):
            return None
        kinds = self._parse(self._first_line()).get(_SUFFIXES)
        return tuple(kinds) if isinstance(kinds, list) else earlier_suffixes(bool(kinds))

    def resume(self, documents: Iterator[InputText]) -> tuple[Totals, Iterator[InputText]]:
        """Check the output against the input; return what is done and the documents left."""
        if not _size(self.records):
            return Totals(), documents
        with self.records.open("rb") as records:
            return self._check(documents, records)

    def _check(
        self, documents: Iterator[InputText], records: BinaryIO | None
    ) -> tuple[Totals, Iterator[InputText]]:
        """Without `records`, only the input is checked."""
        totals, gzipped = Totals(), self._gzip
        if not self._state.is_file():
            raise self._foreign(f"exists, and has no {self._state.name} to continue from")
        with self._state.open("rb") as state:
            is_earlier = not isinstance(self._check_header(state.readline()).get(_SUFFIXES), list)
            sizes = 0, state.tell()
            for line in state:
                if line == STATE_END:
                    if next(documents, None) is not None:
                        raise self._foreign("was made from another input, with fewer documents")
                    break
                if not line.endswith(b"\n"):
                    break
                entry = self._parse(line, "input", "checksums", "triples", "failed")
                chunk = list(islice(documents, count := len(entry["checksums"])))
                lines, whole = self._read_back(records, entry, totals.documents)
                same = _fingerprint(chunk) == entry["input"] or (
                    is_earlier and matches_as_written(chunk, lines, entry["input"])
                )
                if len(chunk) < count or not same:
                    first, last = totals.documents + 1, totals.documents + count
                    raise self._foreign(
                        f"was made from another input: documents {first:,} to {last:,} differ"
                    )
                if not whole:
                    documents = chain(chunk, documents)
                    break
                totals.add(count, entry["triples"], entry["failed"])
                totals.counts.update(entry.get("counts"))
                sizes = records.tell() if records else 0, state.tell()
                gzipped = "gzip_bytes" in entry
            if records and records.read(1):
                raise self._foreign(f"was changed: the job ended at line {totals.documents:,}")
        if self._gzip and not gzipped:
            logger.warning("%s was begun as plain text, and stays so", self.output)
        self._gzip, (self._output_size, self._state_size) = gzipped, sizes
        return totals, documents

    def append(self, chunk: Chunk, result: Result) -> None:
        entry: dict[str, Any] = {
            "input": _fingerprint(chunk),
            "checksums": [zlib.crc32(line) for line in result.lines],
            "triples": result.triples,
            "failed": len(result.failures),
        }
        if result.counts:
            entry["counts"] = result.counts
        records = b"".join(result.lines)
        if self._gzip:
            records = gzip.compress(records, GZIP_LEVEL, mtime=0)
            entry["gzip_bytes"] = len(records)
        self._write(_line(entry), records)

    def finish(self) -> None:
        if self._gzip and not self._output_size:  # An empty file is not gzip.
            self.append([], Result([], 0, []))
        self._write(STATE_END, b"")

    def _write(self, entry: bytes, records: bytes) -> None:
        for path, size in zip((self.records, self._state), self._sizes_on_disk, strict=True):
            if _size(path) != size:
                raise TercetError(
                    f"{path} was moved, deleted or changed while the job ran. Put it back as it "
                    "was, then run the job again to go on"
                )
        if not self._state_size:
            header = {"format": _FORMAT, "version": STATE_VERSION, "job": self._job}
            entry = _line(header | {_SUFFIXES: self.suffixes}) + entry
        with (
            naming_full_disk(self.output, "run the job again to go on where it stopped"),
            self.records.open("ab") as output,
            self._state.open("ab") as state,
        ):
            # In this order, the output never holds anything that the state does not describe.
            for file, size in ((output, self._output_size), (state, self._state_size)):
                file.truncate(min(size, file.tell()))
            for file, content in ((state, entry), (output, records)):
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._state_size += len(entry)
        self._output_size += len(records)
        self._sizes_on_disk = self._output_size, self._state_size

    def _read_back(
        self, output: BinaryIO | None, entry: dict[str, Any], lines_before: int
    ) -> tuple[list[bytes], bool]:
        """The chunk's lines that are in the output, and whether all of it is there."""
        lines: list[bytes] = []
        ended = True
        if output is None:
            return lines, ended
        if "gzip_bytes" in entry:
            member = zlib.decompressobj(wbits=31)
            try:
                output = io.BytesIO(member.decompress(output.read(entry["gzip_bytes"])))
            except zlib.error:
                raise self._foreign(f"was changed after line {lines_before:,}") from None
            ended = member.eof
        for number, checksum in enumerate(entry["checksums"], start=lines_before + 1):
            line = output.readline()
            if not line.endswith(b"\n") and RECORD_START.startswith(line[: len(RECORD_START)]):
                return lines, False
            if zlib.crc32(line) != checksum:
                raise self._foreign(f"was changed at line {number:,} after the job wrote it")
            lines.append(line)
        return lines, ended

    def _first_line(self) -> bytes:
        if not self._state.exists():
            return b""
        with self._state.open("rb") as state:
            return state.readline(2**20)

    def _check_header(self, line: bytes) -> dict[str, Any]:
        header = self._parse(line, "format", "version")
        if (header["format"], header["version"]) != (_FORMAT, STATE_VERSION):
            raise self._foreign(
                f"has a state file of version {header['version']}, and this Tercet reads version "
                f"{STATE_VERSION}"
            )
        before = self._parse(line, "job")["job"]
        for name, value in self._job.items():
            if before.get(name) != value:
                then, now = json.dumps(before.get(name)), json.dumps(value)
                name = option(name[2:].replace("-", "_")) if name.startswith("--") else name
                raise self._foreign(f"was made with another {name} ({then}, and now {now})")
        return header

    def _parse(self, line: bytes, *keys: str) -> dict[str, Any]:
        try:
            entry = json.loads(line)
            return {**entry, **{key: entry[key] for key in keys}}
        except (ValueError, KeyError, TypeError):
            raise self._foreign(f"cannot be continued: {self._state.name} is damaged") from None

    def _foreign(self, cause: str) -> ForeignOutputError:
        return ForeignOutputError(
            f"{self.output} {cause}. Choose another {option('output')}, or replace it with "
            + option("overwrite", True)
        )


def _fingerprint(chunk: Chunk) -> str:
    """A bad document's cause may name its path, and be worded otherwise by the next release."""
    return fingerprint(each._replace(error="bad") if each.error else each for each in chunk)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _line(entry: Mapping[str, Any]) -> bytes:
    return json.dumps(entry, separators=(",", ":")).encode() + b"\n"
