"""The rows of a CSV or TSV file, each with the line that it starts on."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from tercet.data.draft import RowError
from tercet.data.input.json_rows import json_start
from tercet.data.input.text_file import OVERLONG, TextFile
from tercet.data.layout import plain
from tercet.errors import TercetError

logger = logging.getLogger(__name__)

SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000
# How far past a doubtful quote a TSV file is searched for a sign that it quotes nothing.
_LOOK_AHEAD = 1_000_000
_QUOTING = 'a cell with a quote in it must be quoted, with that quote doubled ("")'


@dataclass(frozen=True)
class Header:
    # Its place among the file's lines, from 0.
    index: int
    names: list[str]
    separator: str
    # Whether a space follows each separator, as in a table that was typed.
    spaced: bool


class _Parsed(NamedTuple):
    """A row as CSV's rules of quoting have it."""

    number: int
    lines: list[str]
    cells: list[str] | RowError


class Table(NamedTuple):
    names: list[str]
    # The lines above the header.
    above: list[str]
    rows: Iterator[tuple[str, Any]]


def open_table(
    file: TextFile,
    is_header: Callable[[list[str]], object],
    choose: Callable[[list[str]], list[str]],
    usual: str = ",",
    needed: Callable[[list[str]], int] = lambda _: 0,
) -> Table | None:
    """The table under the first header. `choose` gives the columns that will be read."""
    found: list[tuple[TextFile, Header]] = []
    skipped = []
    for part in file.parts:
        header = header_of(part, is_header, usual)
        if header and (not found or is_header(header.names) == is_header(found[0][1].names)):
            found.append((part, header))
        elif "".join(part.opening).strip():
            skipped.append(part.name)
    if not found:
        return None
    for part, header in found:
        counts = Counter(map(plain, header.names))
        try:
            if twice := [name for name in choose(header.names) if counts[plain(name)] > 1]:
                raise TercetError(f"more than one column is named {twice[0]!r}")
        except TercetError as error:
            raise TercetError(f"{part.name}, line {header.index + 1}: {error}") from None
    for name in skipped:
        logger.warning("Skipped %s, which lacks the columns that are read", name)
    # A sheet's row ends at its last cell that is filled.
    rows = (table_rows(part, h, needed(h.names) if part is file else 0) for part, h in found)
    first, header = found[0]
    return Table(header.names, first.opening[: header.index], chain.from_iterable(rows))


def header_of(
    file: TextFile, is_header: Callable[[list[str]], object], usual: str = ","
) -> Header | None:
    """A line of JSON may name the columns too, so the search ends at the first."""
    return find_header(file.opening[: json_start(file.opening)], is_header, usual)


def find_header(
    lines: list[str], is_header: Callable[[list[str]], object], usual: str = ","
) -> Header | None:
    """The first line whose cells pass `is_header`. The separator that splits it is the file's."""
    for index, line in enumerate(lines):
        for separator in usual + SEPARATORS:
            read = partial(csv.reader, [line[:_LONGEST_HEADER]], delimiter=separator)
            if is_header(names := next(read(skipinitialspace=True))):
                spaced = names[1:] != next(read())[1:]
                while not names[-1].strip():
                    names.pop()
                return Header(index, names, separator, spaced)
    return None


def table_rows(file: TextFile, header: Header, needed: int = 0) -> Iterator[tuple[str, Any]]:
    """A dict for each row below the header that is not empty. Cells that it lacks are None.

    A row with fewer than `needed` cells, or with more than the header has, is a `RowError`.
    """
    names, width = header.names, len(header.names)
    titles = [name.strip().casefold() for name in names]
    rows = _parse(file, header)
    if header.separator == "\t":
        rows = _with_quotes_as_text(file, rows, width)
    # A program that quotes its header knows the rules of quoting.
    by_rule = '"' in "".join(file.opening[header.index : header.index + 1])
    if width == 1 and not by_rule:
        rows = _without_stray_quotes(file, rows)
    for number, lines, cells in rows:
        origin = f"{file.name}, line {number}"
        if lines[1:] and not by_rule and _are_rows(lines, header):
            raise _swallowed(origin, lines)
        if isinstance(cells, RowError):
            yield origin, cells
        elif any(cell.strip() for cell in cells[width:]):
            fault = f"{len(cells)} cells under {width} columns"
            yield origin, RowError(f"{fault}; quote a cell that holds {header.separator!r}")
        elif not any(cell.strip() for cell in cells):
            continue
        elif len(cells) < needed:
            yield origin, RowError(f"only {len(cells)} of the {width} columns are there")
        # Files that were joined repeat their header.
        elif width == 1 or [cell.strip().casefold() for cell in cells[:width]] != titles:
            yield origin, dict.fromkeys(names) | dict(zip(names, cells, strict=False))


def _swallowed(origin: str, lines: list[str]) -> TercetError:
    return TercetError(
        f'{origin}: a quote (") here joins the next {len(lines) - 1:,} lines to this row, though '
        f"they have the shape of rows; {_QUOTING}. If they are one cell, put the header's names "
        "in quotes"
    )


def _without_stray_quotes(file: TextFile, rows: Iterator[_Parsed]) -> Iterator[_Parsed]:
    """Under one column any line has the shape of a row, so only the file's other quotes can tell.

    A cell of several lines is believed if the file quotes another too, and leaves no quote bare.
    """
    quoted = {n for n, line in enumerate(file.opening, 1) if line.startswith('"')}
    joined, bare = None, False
    for row in rows:
        bare = bare or _has_bare_quote(row)
        if row.lines[0].startswith('"') and len(quoted) < 2:
            quoted.add(row.number)
        is_alone = bool(row.lines[1:]) and len(quoted) < 2 and '""' not in "".join(row.lines)
        joined = joined or (row if row.lines[1:] else None)
        if joined and (bare or is_alone):
            raise _swallowed(f"{file.name}, line {joined.number}", joined.lines)
        yield row


def _are_rows(lines: list[str], header: Header) -> bool:
    """Whether the lines that a pair of quotes joins would be rows without those quotes."""
    width = len(header.names)
    # In prose, a space follows a comma.
    separator = re.escape(header.separator) + "(?! )" * (not header.spaced)
    first, *others = (re.split(separator, line.rstrip("\r\n")) for line in lines if line.strip())
    opened = max(
        (n for n, cell in enumerate(first) if cell.lstrip().startswith('"')), default=width
    )
    if len(first) < width or opened >= width or width == 1 or '""' in "".join(lines):
        return False

    def shape(cells: list[str]) -> list[bool]:
        around = cells[:opened] + cells[len(cells) - (width - opened - 1) :]
        return [cell.strip()[:1].isdigit() for cell in around]

    alike = sum(len(cells) >= width and shape(cells) == shape(first) for cells in others)
    return 2 * alike > len(others)


def _parse(file: TextFile, header: Header) -> Iterator[_Parsed]:
    """A stray quote spoils its own line, and not those that it swallowed."""
    csv.field_size_limit(file.longest or 2**31 - 1)
    lines = islice(file.lines(), header.index + 1, None)
    number = header.index + 2
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            # Files that were joined keep their byte-order marks.
            taken.append(line if taken or line is OVERLONG else line.lstrip("\ufeff"))
            if line is OVERLONG:
                raise csv.Error
            yield taken[-1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=header.separator, skipinitialspace=header.spaced, strict=True
            ):
                yield _Parsed(number, taken.copy(), cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            line, *swallowed = taken
            if line is OVERLONG:
                fault = file.too_long()
            elif swallowed or "end of data" in str(error):
                fault = RowError(f"a quote is never closed; {_QUOTING}")
                if file.strict and header.separator != "\t" and "end of data" in str(error):
                    raise TercetError(f"{file.name}, line {number}: {fault}") from None
            else:
                fault = RowError(f"a quoted cell goes on after its closing quote; {_QUOTING}")
            yield _Parsed(number, [line], fault)
            number += 1
            taken.clear()
            again.extendleft(reversed(swallowed))


def _with_quotes_as_text(file: TextFile, rows: Iterator[_Parsed], width: int) -> Iterator[_Parsed]:
    """Many tab-separated files quote nothing, and their quotes are part of the text.

    A quote that breaks the rules of quoting shows that this is such a file. Without one, rows that
    read well both ways follow the rules.
    """
    ahead: deque[_Parsed] = deque()
    held, bare, unquoted_at = 0, False, None
    while row := (ahead.popleft() if ahead else next(rows, None)):
        held = max(0, held - sum(map(len, row.lines)))
        bare = bare or _has_bare_quote(row)
        doubtful = _reads_both_ways(row, width)
        while doubtful and not bare and held < _LOOK_AHEAD and (later := next(rows, None)):
            ahead.append(later)
            held += sum(map(len, later.lines))
            bare = _has_bare_quote(later)

        if bare and (doubtful or _breaks_quoting(row)):
            for number, line in enumerate(row.lines, row.number):
                yield _Parsed(number, [line], _split(line))
        else:
            yield row
            if doubtful:
                unquoted_at = unquoted_at or row.number
        if bare and unquoted_at:
            logger.warning(
                '%s: quotes (") around whole cells were removed from line %d on, but from line %d '
                "they are kept as text, since the file leaves other quotes bare",
                *(file.name, unquoted_at, row.number),
            )
            unquoted_at = None


def _breaks_quoting(row: _Parsed) -> bool:
    return isinstance(row.cells, RowError) and row.lines[0] is not OVERLONG


def _has_bare_quote(row: _Parsed) -> bool:
    if isinstance(row.cells, RowError):
        return _breaks_quoting(row)
    return any('"' in cell for cell in row.cells) and not any('""' in line for line in row.lines)


def _reads_both_ways(row: _Parsed, width: int) -> bool:
    first, *others = row.lines
    if isinstance(row.cells, RowError) or '"' not in first:
        return False
    if others:
        tabs = min(width, len(row.cells)) - 1
        return first.count("\t") >= tabs and any(line.count("\t") >= tabs for line in others)
    cells = _split(first)
    quoted = [cell for cell in cells if cell.startswith('"')]
    # No text has its quotes doubled, and no table has all its cells in quotes, by chance.
    by_rule = '""' in first or len(quoted) == len(cells) > 1
    return bool(quoted) and len(cells) == len(row.cells) and not by_rule


def _split(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")
