"""CSV, TSV, or a dataset of the same shape: a row per triple, grouped by text."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tercet.data import fields
from tercet.data.annotations import Cause, Lost
from tercet.data.draft import Draft, Item, Link, Mention, RowError
from tercet.data.fields import Row
from tercet.errors import TercetError

_REQUIRED = ("text", "subject", "relation", "object")
_PARTS = [f"{role}_{part}" for role in ("subject", "object") for part in ("type", "start", "end")]
_OPTIONAL = ("id", "score", *_PARTS)
_COLUMNS = {name.replace("_", ""): name for name in _REQUIRED + _OPTIONAL}
_SYNONYMS = {"sentence": "text", "predicate": "relation"}
_SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class Header:
    index: int
    separator: str
    # Whether a space follows each separator, as in a table that was typed.
    spaced: bool


def _columns(names: Iterable[object]) -> list[str | None]:
    """The column that each name means. A synonym gives way to the proper name."""
    plain = [re.sub(r"[\W_]", "", str(name)).lower() for name in names]
    known = _COLUMNS | {name: column for name, column in _SYNONYMS.items() if column not in plain}
    return [known.get(name) for name in plain]


def is_header(names: Iterable[object]) -> bool:
    return set(_REQUIRED) <= set(_columns(names))


def find_header(lines: list[str]) -> Header | None:
    """The first line that names the four columns; its separator is the file's."""
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            if is_header(line.split(separator, 1000)):
                return Header(index, separator, f"{separator} " in line)
    return None


def no_header(name: str, lines: list[str]) -> str:
    """Why a file is not a table, from the line that comes closest to being its header."""
    found = [_columns(re.split(f"[{_SEPARATORS}]", line, maxsplit=1000)) for line in lines]
    missing = [[column for column in _REQUIRED if column not in names] for names in found]
    fewest = min(missing, key=len)
    needed = "a table needs a header with the columns text, subject, relation and object"
    if 0 < len(fewest) < len(_REQUIRED):
        line = missing.index(fewest) + 1
        return f"{name}, line {line}: no column named {' or '.join(fewest)}; {needed}"
    return f"{name} is not JSON, and {needed}, separated by commas, tabs, semicolons or bars"


def read_file(name: str, lines: Iterator[str], header: Header) -> Iterator[Item]:
    for title in islice(lines, header.index):
        if title.strip(f"{_SEPARATORS} \r\n"):
            yield Cause.TITLE
    yield from read_rows(_split(name, lines, header))


def _split(name: str, lines: Iterator[str], header: Header) -> Iterator[tuple[str, Any]]:
    # The default of 131,072 is under the limit on texts, which has its own message.
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        lines, delimiter=header.separator, strict=True, skipinitialspace=header.spaced
    )
    names: list[str] = []
    needed = 0
    while True:
        origin = f"{name}, line {header.index + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            advice = 'a cell with a quote in it must be quoted, with that quote doubled ("")'
            if not names or "end of data" in str(error):
                raise TercetError(f"{origin}: a quote is never closed; {advice}") from None
            yield origin, RowError(f"a quoted cell goes on after its closing quote; {advice}")
            continue
        if cells is None:
            return
        if not names:
            names = cells
            columns = _columns(names)
            needed = 1 + max(i for i, column in enumerate(columns) if column in _REQUIRED)
            counts = Counter(filter(None, columns))
            if repeated := [column for column, count in counts.items() if count > 1]:
                raise TercetError(f"{origin}: more than one column is named {repeated[0]}")
        elif any(cell.strip() for cell in cells[len(names) :]):
            fault = f"{len(cells)} cells under {len(names)} columns"
            yield origin, RowError(f"{fault}; quote a cell that holds {header.separator!r}")
        elif len(cells) < needed and any(cell.strip() for cell in cells):
            # Left alone, a footer or half a row would pass for a text without triples.
            yield origin, RowError(f"only {len(cells)} of the {len(names)} columns are there")
        elif cells != names:  # Joined files repeat their header.
            yield origin, dict(zip(names, cells, strict=False))


def read_rows(rows: Iterable[tuple[str, Any]]) -> Iterator[Item]:
    drafts: dict[str, Draft] = {}
    columns: dict[tuple[object, ...], list[str | None]] = {}
    for origin, value in rows:
        try:
            if isinstance(value, RowError):
                raise value
            names = tuple(fields.as_row(value, "a row"))
            if names not in columns:
                columns[names] = _columns(names)
            if all(map(_is_blank, value.values())):
                continue
            row = {
                column: cell
                for column, cell in zip(columns[names], value.values(), strict=True)
                if column and not _is_blank(cell)
            }
            text = fields.as_string(row.get("text"), "text")
            id_ = fields.optional_id(row.get("id"))
            links = [_link(row, origin)] if row.keys() & {"subject", "relation", "object"} else []
        except RowError as error:
            yield Lost(origin, Cause.MALFORMED, str(error), 1)
            continue
        drafts.setdefault(text, Draft(origin, text, id=id_)).links.extend(links)
    yield from drafts.values()


def _is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    # A data frame's empty cell is NaN.
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _link(row: Row, origin: str) -> Link:
    return Link(
        _mention(row, "subject"),
        fields.as_label(row.get("relation"), "relation"),
        _mention(row, "object"),
        fields.optional_score(row.get("score"), "score"),
        origin,
    )


def _mention(row: Row, role: str) -> Mention:
    start, end, type_ = f"{role}_start", f"{role}_end", f"{role}_type"
    span = None
    if start in row or end in row:
        span = fields.as_integer(row.get(start), start), fields.as_integer(row.get(end), end)
    text = fields.as_string(row.get(role), role)
    return Mention(role, text, span, fields.optional_label(row.get(type_), type_))
