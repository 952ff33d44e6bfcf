"""The lines of a file or of standard input, gzipped or not."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, TextIO

from tercet.data.draft import RowError
from tercet.errors import TercetError, option
from tercet.storage.job_state import is_unfinished
from tercet.storage.staging import GZIP_START

logger = logging.getLogger(__name__)

# Stands in for a line past `TextFile.longest`. Test for it with `is`.
OVERLONG = "(a line that is too long)\n"

# How far down a file its header, or its first record, is looked for.
OPENING_LINES = 50
# A longer line is read in pieces, since it may be a JSON array of any size.
PIECE_CHARACTERS = 1_000_000
LINE_ENDS = ("\n", "\r")
# Bytes that are not UTF-8 decode to these surrogates, and UTF-16 is full of zero bytes.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass
class TextFile:
    """It is read once, because it may be a pipe. Without a `path` it is standard input."""

    name: str
    path: Path | None
    encoding: str = "utf-8"
    # If False, a byte that is not text becomes a surrogate and a quote that never closes a
    # `RowError`, so that they spoil one document and not the whole corpus.
    strict: bool = True
    # The most characters to hold at once, of a line or of an item of a JSON array.
    longest: int | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(str(path), path)

    @property
    def suffix(self) -> str:
        """In lower case, and ".jsonl" for "a.jsonl.gz"."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix if self.path else ""

    @cached_property
    def opening(self) -> list[str]:
        """The first lines, to tell the format by. Of a very long one, only its first piece."""
        lines, filled, characters = [], 0, 0
        for line in self._unread:
            lines.append(line)
            filled, characters = filled + (not line.isspace()), characters + len(line)
            is_enough = filled == OPENING_LINES or (characters > PIECE_CHARACTERS and filled > 1)
            if is_enough or not line.endswith(LINE_ENDS):
                break
        return lines

    def pieces(self) -> Iterator[str]:
        """The whole text without its byte-order mark, in lines and pieces of long ones."""
        pieces = chain(self.opening, self._unread)
        return self._as_text(pieces) if self.strict else pieces

    def lines(self) -> Iterator[str]:
        """Each with its own ending."""
        for line in (pieces := self.pieces()):
            yield line if line.endswith(LINE_ENDS) else self._whole_line(line, pieces)

    def _whole_line(self, start: str, pieces: Iterator[str]) -> str:
        parts, size = [start], len(start)
        while not parts[-1].endswith(LINE_ENDS) and (piece := next(pieces, "")):
            parts.append(piece)
            if self.longest and (size := size + len(piece)) > self.longest:
                del parts[:-1]
        return OVERLONG if self.longest and size > self.longest else "".join(parts)

    def numbered(self, first: int = 0) -> Iterator[tuple[str, str]]:
        """The origin and the text of each line, from the one at index `first`."""
        for number, line in islice(enumerate(self.lines(), 1), first, None):
            # Files that were joined keep their byte-order marks.
            yield f"{self.name}, line {number}", line.lstrip("\ufeff").rstrip("\r\n")

    @property
    def parts(self) -> list["TextFile"]:
        """Each may hold a table of its own, as a workbook's sheets do."""
        return [self]

    def too_long(self, what: str = "a line") -> RowError:
        return RowError(f"longer than the limit of {self.longest:,} characters for {what}")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The bare stream of characters, in place of `lines`."""
        with self.open_bytes() as binary:
            # Excel's "Unicode Text" declares its encoding with this mark.
            is_wide = self.encoding == "utf-8" and binary.peek(2).startswith(_UTF16_MARKS)
            encoding = "utf-16" if is_wide else self.encoding
            with io.TextIOWrapper(binary, encoding, "surrogateescape", newline="") as file:
                yield file

    @contextmanager
    def open_bytes(self) -> Iterator[Any]:
        raw: Any = self.path.open("rb", buffering=0) if self.path else sys.stdin.buffer
        with io.BufferedReader(raw) as binary:
            # By content, since a pipe has no name and a name may mislead.
            yield gzip.GzipFile(fileobj=binary) if binary.peek().startswith(GZIP_START) else binary

    @cached_property
    def _unread(self) -> Iterator[str]:
        # A job that was stopped, or is running, may have written only part of a line.
        unfinished = self.path is not None and is_unfinished(self.path)
        number = 0
        try:
            with self.open() as file:
                size = min(self.longest or PIECE_CHARACTERS, PIECE_CHARACTERS)
                lines = file if unfinished else iter(partial(file.readline, size), "")
                for number, line in enumerate(lines, 1):
                    if unfinished and not line.endswith("\n"):
                        number -= 1
                        raise EOFError
                    if number == 1 and not self.strict and "\0" in line[:2]:
                        advice = f"name its encoding: {option('encoding', 'utf-16-le')}"
                        raise TercetError(f"{self.name} is not UTF-8 text; {advice}")
                    yield line[1:] if number == 1 and line[0] == "\ufeff" else line
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
            if not (unfinished and isinstance(error, EOFError)):
                raise TercetError(f"{self.name} cannot be read: {error}") from None
            logger.warning(
                "%s: left out what follows line %d, which its job has not finished writing",
                self.name,
                number,
            )

    def _as_text(self, pieces: Iterator[str]) -> Iterator[str]:
        number = 1
        for piece in pieces:
            if "\0" in piece or (not piece.isascii() and _NOT_UTF8.search(piece)):
                fault = " (it holds a zero byte)" if "\0" in piece else ""
                raise TercetError(
                    f"{self.name}, line {number}: this is not UTF-8 text{fault}; "
                    "save the file as plain text, with the UTF-8 encoding"
                )
            number += piece.endswith(LINE_ENDS)
            yield piece


def joined(pieces: Iterator[str], size: int) -> str:
    """The next pieces: all that are left, or just enough to have over `size` characters."""
    parts = []
    for piece in pieces:
        parts.append(piece)
        if (size := size - len(piece)) < 0:
            break
    return "".join(parts)
