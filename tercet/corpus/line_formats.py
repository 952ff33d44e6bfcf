"""Parses plain text, JSON and CSV from a stream of lines, one record at a time."""

import csv
import json
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from tercet.corpus.rows import MAX_CHARACTERS, TOO_LONG, Fields, Row, Unreadable, fold, text_row
from tercet.data.json_rows import json_rows
from tercet.errors import TercetError

logger = logging.getLogger(__name__)

# Leaves room for a document at the limit with every character escaped, as in "\ud83d\udcc8".
MAX_LINE = 13 * MAX_CHARACTERS

_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 20
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|$))')
_WIDE_ENCODING = re.compile(r"\udcff\udcfe|\udcfe\udcff|.?\0")

# A line's number and its text, which is None for a line past MAX_LINE.
Line = tuple[int, str | None]


def read_lines(file: TextIO, name: str) -> Iterator[Line]:
    """Number the lines of `file` from the first that is not blank, holding one at a time."""
    started = False
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), start=1):
        if number == 1 and _WIDE_ENCODING.match(line):
            raise TercetError(f"{name} is not UTF-8 text; name its encoding: --encoding utf-16")
        if len(line) == MAX_LINE and not line.endswith(("\n", "\r")):
            while line and not line.endswith(("\n", "\r")):
                line = file.readline(MAX_LINE)
            yield number, None
        elif started := started or not line.isspace():
            # Files joined with `cat` have a byte-order mark at the start of each part.
            yield number, line.lstrip("\ufeff")


def looks_like_json(line: Line) -> bool:
    return bool(_JSON_START.match(line[1] or ""))


def text_rows(lines: Iterable[Line], name: str) -> Iterator[Row]:
    """One document per line that is not blank; its id is the line's number."""
    for number, line in lines:
        if line is None:
            yield Row(number, "", f"{name}, line {number}", TOO_LONG)
        elif line.strip():
            yield text_row(number, line.rstrip("\r\n"), f"{name}, line {number}")


def json_records(lines: Iterator[Line], name: str) -> Iterator[tuple[str, Any]]:
    """The records of JSON Lines, or of an array or indented JSON, which are read whole."""
    if (first := next(lines, None)) is None:
        return
    start = [first, *islice(lines, 1)]
    lines, opening = chain(start, lines), first[1]
    if opening is None and len(start) == 1:
        raise TercetError(_array_too_long(name))
    if opening and (opening.lstrip().startswith("[") or opening.strip() == "{"):
        yield from _json_array(lines, name, first[0])
        return
    for number, line in lines:
        if line is None:
            yield f"{name}, line {number}", Unreadable(TOO_LONG)
        elif line.strip():
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                record = Unreadable(f"not valid JSON: {getattr(error, 'msg', error)}")
            yield f"{name}, line {number}", record


def csv_records(
    lines: Iterator[Line], name: str, fields: Fields, *, tabs: bool
) -> Iterator[tuple[str, Any]]:
    """The rows under the first line that names the text column."""
    csv.field_size_limit(MAX_LINE)
    header, delimiter = _find_header(lines, name, fields, "\t" if tabs else ",")
    try:
        wanted = fields.columns(header) if header else []
    except TercetError as error:
        raise TercetError(f"{name}: {error}") from None
    if twice := [column for column in wanted if wanted.count(column) > 1]:
        raise TercetError(f"{name}: more than one column is named {twice[0]!r}")

    titles = list(map(fold, header))
    # A header typed as "id, text" says that such spaces are no part of the cells.
    spaced = any(column.startswith(" ") for column in header[1:])
    for number, cells in _csv_cells(lines, delimiter, spaced):
        origin = f"{name}, line {number}"
        if isinstance(cells, Unreadable):
            yield origin, cells
        elif any(cell.strip() for cell in cells[len(header) :]):
            cause = f"more cells than the header has; put text with {delimiter!r} in double quotes"
            yield origin, Unreadable(cause)
        elif len(header) > 1 and list(map(fold, cells[: len(header)])) == titles:
            continue  # The header again, where files were joined.
        elif any(cell.strip() for cell in cells):
            yield origin, dict.fromkeys(header) | dict(zip(header, cells, strict=False))


def _json_array(lines: Iterator[Line], name: str, first_line: int) -> Iterator[tuple[str, Any]]:
    parts, size = [], 0
    for _, line in lines:
        if line is None or (size := size + len(line)) > MAX_LINE:
            raise TercetError(_array_too_long(name))
        parts.append(line)
    for origin, record in json_rows(name, parts, first_line):
        yield origin, Unreadable(str(record)) if isinstance(record, Exception) else record


def _array_too_long(name: str) -> str:
    return f"{name}: a JSON array may have {MAX_LINE:,} characters; write it as JSON Lines"


def _find_header(
    lines: Iterator[Line], name: str, fields: Fields, usual: str
) -> tuple[list[str], str]:
    wanted = {fold(field) for field in fields.text_names}
    above: list[str] = []
    for number, line in islice(lines, _LINES_ABOVE_HEADER + 1):
        for delimiter in usual + _DELIMITERS:
            cells = next(csv.reader([line or ""], delimiter=delimiter), [])
            if any(fold(cell) in wanted for cell in cells):
                if above:
                    logger.warning("%s: skipped the lines above the header, line %d", name, number)
                while not cells[-1].strip():
                    cells.pop()
                return cells, delimiter
        above.append(line or "")
    if not above:
        return [], usual
    raise TercetError(
        f"{name}: no header names a column {fields.text_names[0]!r}; the file begins "
        f"{above[0].strip()!r:.200}. Choose the column with --text-field"
    )


def _csv_cells(
    lines: Iterator[Line], delimiter: str, spaced: bool
) -> Iterator[tuple[int, list[str] | Unreadable]]:
    """Rows by their first line. A stray quote spoils its own line, not those that it swallowed."""
    again: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            if line[1] is None:
                raise csv.Error
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True
            ):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            (number, line), *swallowed = taken
            taken.clear()
            again.extendleft(reversed(swallowed))
            if line is None:
                yield number, Unreadable(TOO_LONG)
            elif delimiter == "\t":
                # Many tab-separated files quote nothing: their quotes are part of the text.
                yield number, line.rstrip("\r\n").split("\t")
            else:
                yield number, Unreadable("a double quote is not closed, or not doubled in a cell")
