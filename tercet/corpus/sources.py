"""Opens a corpus: a file, a folder, standard input or a Hub dataset."""

import gzip
import logging
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import HfApi

from tercet.corpus import line_formats
from tercet.corpus.rows import MAX_CHARACTERS, Fields, Row, text_row
from tercet.data.hub import is_dataset_id
from tercet.errors import TercetError

logger = logging.getLogger(__name__)


class InputFormat(StrEnum):
    JSON = "json"
    TEXT = "text"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"


_TEXT_SUFFIXES = (".txt", ".text", ".md")
_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), InputFormat.JSON),
    **dict.fromkeys((*_TEXT_SUFFIXES, ".sent"), InputFormat.TEXT),
    ".csv": InputFormat.CSV,
    ".tsv": InputFormat.TSV,
    ".parquet": InputFormat.PARQUET,
}


@dataclass(frozen=True)
class Corpus:
    """Iterating streams its documents, in the same order every time."""

    source: str
    fields: Fields = field(default_factory=Fields)
    format: InputFormat | None = None
    encoding: str = "utf-8"

    def __iter__(self) -> Iterator[Row]:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise TercetError(f"unknown encoding {self.encoding!r}") from None
        path = self._path
        if self.source == "-":
            return self._stream_rows("standard input", self.format)
        if path.is_dir():
            return self._folder_rows()
        if path.exists():
            if (format_ := self._file_format()) is InputFormat.PARQUET:
                return self.fields.rows(self._parquet_records())
            return self._stream_rows(self.source, format_)
        if is_dataset_id(self.source):
            return self.fields.rows(self._hub_records())
        raise TercetError(f"{self.source}: no such file or folder")

    @property
    def can_be_reread(self) -> bool:
        return self.source != "-" and not (self._path.is_fifo() or self._path.is_char_device())

    def includes(self, path: Path) -> bool:
        """Whether writing to `path` would change the corpus."""
        if self.source == "-":
            return path.exists() and os.path.samestat(os.fstat(0), path.stat())
        if self._path.is_dir():
            inside = path.resolve().is_relative_to(self._path.resolve())
            return inside and path.suffix.lower() in _TEXT_SUFFIXES
        return path.exists() and self._path.exists() and path.samefile(self._path)

    def estimate_size(self) -> int | None:
        """About how many documents there are, where that is cheap to tell."""
        path = self._path
        if path.is_dir():
            return sum(file.suffix.lower() in _TEXT_SUFFIXES for file in _walk(path))
        if not path.is_file():
            return None
        if self._file_format() is InputFormat.PARQUET:
            with suppress(pa.ArrowException):  # Reading the rows reports the fault.
                return pq.read_metadata(path).num_rows
        if path.suffix.lower() not in (".jsonl", ".ndjson", *_TEXT_SUFFIXES):
            return None
        with path.open("rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))

    @property
    def _path(self) -> Path:
        return Path(self.source)

    @property
    def _suffix(self) -> str:
        return Path(self.source.lower().removesuffix(".gz")).suffix

    def _file_format(self) -> InputFormat | None:
        if self.format or not self._suffix:
            return self.format
        if self._suffix not in _FORMATS:
            raise TercetError(
                f"{self.source}: cannot tell how to read a {self._suffix} file; "
                f"give --input-format {'|'.join(InputFormat)}"
            )
        return _FORMATS[self._suffix]

    def _open(self, path: Path | None) -> TextIO:
        options: dict[str, Any] = {"encoding": self.encoding, "errors": "surrogateescape"}
        if path is None:
            sys.stdin.reconfigure(newline="", **options)  # type: ignore[union-attr]
            return sys.stdin
        if path.suffix.lower() == ".gz":
            return gzip.open(path, "rt", newline="", **options)
        return path.open(newline="", **options)

    def _stream_rows(self, name: str, format_: InputFormat | None) -> Iterator[Row]:
        if format_ is InputFormat.PARQUET:
            raise TercetError("Parquet cannot be read from standard input; name the file")
        try:
            with self._open(None if self.source == "-" else self._path) as file:
                lines = line_formats.read_lines(file, name)
                if (first := next(lines, None)) is None:
                    return
                lines = chain([first], lines)
                if format_ in (InputFormat.CSV, InputFormat.TSV):
                    tabs = format_ is InputFormat.TSV
                    records = line_formats.csv_records(lines, name, self.fields, tabs=tabs)
                    yield from self.fields.rows(records)
                elif format_ is InputFormat.JSON or (
                    format_ is None and line_formats.looks_like_json(first)
                ):
                    yield from self.fields.rows(line_formats.json_records(lines, name))
                else:
                    self._refuse_fields(name)
                    yield from line_formats.text_rows(lines, name)
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
            raise TercetError(f"{name} cannot be read: {error}") from None

    def _refuse_fields(self, name: str) -> None:
        if self.fields != Fields():
            raise TercetError(f"{name} is read as plain text, which has no text or id field")

    def _folder_rows(self) -> Iterator[Row]:
        self._refuse_fields(self.source)
        if self.format not in (None, InputFormat.TEXT):
            raise TercetError(f"{self.source}: a folder is read as text files, not {self.format}")
        read = skipped = 0
        for path in _walk(self._path):
            if path.suffix.lower() not in _TEXT_SUFFIXES:
                skipped += 1
                continue
            read += 1
            row_id = path.relative_to(self._path).as_posix()
            try:
                with self._open(path) as file:
                    text = file.read(MAX_CHARACTERS + 2).removeprefix("\ufeff")
            except (OSError, UnicodeError) as error:
                yield Row(row_id, "", str(path), getattr(error, "strerror", None) or str(error))
            else:
                yield text_row(row_id, text, str(path))
        kinds = ", ".join(_TEXT_SUFFIXES)
        if not read:
            raise TercetError(f"{self.source} has no text files ({kinds})")
        if skipped:
            logger.warning("%s: skipped %d files that are not %s", self.source, skipped, kinds)

    def _parquet_records(self) -> Iterator[tuple[str, Any]]:
        try:
            # Without these two options, whole column chunks are read ahead.
            with pq.ParquetFile(self._path, pre_buffer=False, buffer_size=2**20) as file:
                columns = self.fields.columns(file.schema_arrow.names)
                batches = file.iter_batches(batch_size=256, columns=columns)
                records = chain.from_iterable(batch.to_pylist() for batch in batches)
                for number, record in enumerate(records, start=1):
                    yield f"{self.source}, row {number}", record
        except (pa.ArrowException, ValueError) as error:
            raise TercetError(f"{self.source}: {error}") from None

    def _hub_records(self) -> Iterator[tuple[str, Any]]:
        import datasets  # Takes seconds, and only this source needs it.

        name, _, split = self.source.partition(":")
        try:
            # One request without retries, so that a wrong name or a missing network fails at once.
            HfApi().dataset_info(name, timeout=10)
            dataset = datasets.load_dataset(name, split=split or "train", streaming=True)
            if dataset.column_names:
                # Leaves images and audio undecoded.
                dataset = dataset.select_columns(self.fields.columns(dataset.column_names))
            for number, record in enumerate(dataset, start=1):
                yield f"{self.source}, row {number}", record
        except TercetError as error:
            raise TercetError(f"{self.source}: {error}") from None
        # The Hub client, its HTTP library and each file parser raise their own kinds.
        except Exception as error:
            raise TercetError(
                f"{self.source} is no local file, and reading it as a Hub dataset failed: {error}"
            ) from error


def _walk(folder: Path) -> Iterator[Path]:
    """Files that are not hidden, in order of name. Links to folders are not followed."""
    for name in sorted(entry.name for entry in folder.iterdir() if entry.name[0] != "."):
        path = folder / name
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path
