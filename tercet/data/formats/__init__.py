"""The formats: their names, the keys that mark each, and the reader of its rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tercet.data.annotations import Cause, Lost
from tercet.data.draft import Item, RowError
from tercet.data.fields import Row, as_row
from tercet.data.formats import (
    casrel,
    copyre,
    doccano,
    duie,
    dygie,
    label_studio,
    records,
    spert,
    table,
    tplinker,
)
from tercet.errors import TercetError


@dataclass(frozen=True)
class _JsonFormat:
    keys: set[str]
    read: Callable[[Row, str], Iterator[Item]]
    # How many triples a row lists, however malformed the rest of it is.
    count: Callable[[Row], int]


def _length_of(key: str) -> Callable[[Row], int]:
    return lambda row: len(row[key]) if isinstance(row.get(key), list | tuple) else 0


# In the order tried: a row is in the first format whose keys it has.
_JSON_FORMATS = {
    "records": _JsonFormat({"triples"}, records.read, _length_of("triples")),
    "casrel": _JsonFormat({"triple_list"}, casrel.read, _length_of("triple_list")),
    "copyre": _JsonFormat({"relationMentions"}, copyre.read, _length_of("relationMentions")),
    "spert": _JsonFormat({"tokens", "relations"}, spert.read, _length_of("relations")),
    "dygie": _JsonFormat({"sentences"}, dygie.read, dygie.count),
    "tplinker": _JsonFormat({"relation_list"}, tplinker.read, _length_of("relation_list")),
    "duie": _JsonFormat({"spo_list"}, duie.read, _length_of("spo_list")),
    "doccano": _JsonFormat({"text", "relations"}, doccano.read, _length_of("relations")),
    "label-studio": _JsonFormat({"data"}, label_studio.read, label_studio.count),
}
FORMATS = (*_JSON_FORMATS, "csv", "finred", "brat")
_NAMES = {name.replace("-", ""): name for name in FORMATS} | {"tercet": "records", "tsv": "csv"}


def format_named(name: str) -> str:
    if format := _NAMES.get(re.sub(r"[-_ ]", "", name.lower())):
        return format
    raise TercetError(f"unknown format {name!r}; choose one of {', '.join(FORMATS)}")


def recognise(row: Row) -> str | None:
    # A dataset gives every row every key, with None where the row had none.
    keys = {key for key, value in row.items() if value is not None}
    keys |= {str(key).lower() for key in keys}
    name = next((name for name, format in _JSON_FORMATS.items() if format.keys <= keys), None)
    # A table may well have a further column with a name such as "data".
    return "csv" if name != "records" and table.is_header(row) else name


def read_rows(name: str, rows: Iterable[tuple[str, Any]]) -> Iterator[Item]:
    """Read (origin, value) pairs. A malformed row becomes a `Lost`, and reading goes on."""
    if name == "csv":
        yield from table.read_rows(rows)
        return
    format = _JSON_FORMATS[name]
    for origin, value in rows:
        row: Row = {}
        try:
            if isinstance(value, RowError):
                raise value
            row = as_row(value, "a record")
            items = list(format.read(row, origin))
        except RowError as error:
            other = recognise(row)
            hint = f"; the row looks like the {other} format" if other not in (None, name) else ""
            items = [Lost(origin, Cause.MALFORMED, f"{error}{hint}", format.count(row))]
        yield from items
