"""One input document, and how to find its text and id among a record's fields."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from tercet.errors import TercetError

MAX_CHARACTERS = 5_000_000
TOO_LONG = f"longer than the limit of {MAX_CHARACTERS:,} characters; split it"

# What Tercet's records, CopyRE and SpERT call these, so that annotation files need no options.
_TEXT_FIELDS = ("text", "sentText", "tokens")
_ID_FIELDS = ("id", "orig_id")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ABSENT = object()
# A text field that so many records lack from the start is a wrong option, not bad documents.
_RECORDS_TO_TRY = 100


class Row(NamedTuple):
    """A document to predict or, with `error`, one that could not be read."""

    id: str | int
    text: str
    origin: str
    error: str | None = None


class Unreadable(NamedTuple):
    """Stands in for a record that could not be parsed."""

    cause: str


def text_row(row_id: str | int, text: str, origin: str) -> Row:
    if len(text) > MAX_CHARACTERS:
        return Row(row_id, "", origin, TOO_LONG)
    # Files are decoded with surrogateescape, so that a stray byte spoils only its own document.
    if _SURROGATE.search(text):
        return Row(row_id, "", origin, "not valid text; if the file is not UTF-8, give --encoding")
    return Row(row_id, text, origin)


@dataclass(frozen=True)
class Fields:
    """The user's choice of fields, None for the usual ones. `a.b` reaches into a nested record."""

    text: str | None = None
    id: str | None = None

    @property
    def text_names(self) -> tuple[str, ...]:
        return _TEXT_FIELDS if self.text is None else (self.text,)

    @property
    def id_names(self) -> tuple[str, ...]:
        return _ID_FIELDS if self.id is None else (self.id,)

    def columns(self, names: Iterable[str]) -> list[str]:
        """The columns worth reading. Raises if the text or a chosen id is not among them."""
        names = list(names)
        texts = [name for name in names if _leads_to(name, self.text_names)]
        ids = [name for name in names if _leads_to(name, self.id_names)]
        if not texts:
            raise TercetError(_no_field(self.text_names[0], names, "--text-field"))
        if not ids and self.id is not None:
            raise TercetError(_no_field(self.id, names, "--id-field"))
        return [name for name in names if name in texts or name in ids]

    def rows(self, records: Iterable[tuple[str, Any]]) -> Iterator[Row]:
        """Turn (origin, record) pairs into rows. A record without an id goes by its position."""
        records = iter(records)
        opening = self._checked_opening(records)
        for position, (origin, record) in enumerate(chain(opening, records), start=1):
            yield self._row(record, position, origin)

    def _checked_opening(self, records: Iterator[tuple[str, Any]]) -> list[tuple[str, Any]]:
        opening, refusal = [], None
        for origin, record in islice(records, _RECORDS_TO_TRY):
            opening.append((origin, record))
            if isinstance(record, Mapping):
                if _first(record, self.text_names) is _ABSENT:
                    cause = _no_field(self.text_names[0], record, "--text-field")
                elif self.id is not None and _look_up(record, self.id) is _ABSENT:
                    cause = _no_field(self.id, record, "--id-field")
                else:
                    return opening
                refusal = refusal or TercetError(f"{origin}: {cause}")
        if refusal:
            raise refusal
        return opening

    def _row(self, record: Any, position: int, origin: str) -> Row:
        if isinstance(record, Unreadable):
            return Row(position, "", origin, record.cause)
        if isinstance(record, str):
            return text_row(position, record, origin)
        if not isinstance(record, Mapping):
            return Row(position, "", origin, f"expected a record with fields, not {record!r:.40}")

        row_id = _first(record, self.id_names)
        if row_id is _ABSENT or row_id is None or row_id == "":
            if self.id is not None:
                return Row(position, "", origin, f"no value in the id field {self.id!r}")
            row_id = position
        elif isinstance(row_id, float) and row_id.is_integer():
            row_id = int(row_id)
        elif type(row_id) not in (str, int):
            row_id = str(row_id)

        text = _first(record, self.text_names)
        if text is _ABSENT or text is None:
            return Row(row_id, "", origin, f"no value in the text field {self.text_names[0]!r}")
        if isinstance(text, list) and all(isinstance(token, str) for token in text):
            text = " ".join(text)
        if not isinstance(text, str):
            return Row(row_id, "", origin, f"the text is {text!r:.40}, not a string")
        return text_row(row_id, text, origin)


def fold(name: str) -> str:
    """Field names match whatever their letter case and the spaces around them."""
    return name.strip().casefold()


def _leads_to(column: str, fields: Iterable[str]) -> bool:
    return any(fold(column) in (fold(field), fold(field.partition(".")[0])) for field in fields)


def _first(record: Mapping[str, Any], fields: Iterable[str]) -> Any:
    values = (_look_up(record, field) for field in fields)
    return next((value for value in values if value is not _ABSENT), _ABSENT)


def _look_up(record: Any, field: str) -> Any:
    if not isinstance(record, Mapping):
        return _ABSENT
    if field in record:
        return record[field]
    for name, value in record.items():
        if fold(name) == fold(field):
            return value
    outer, dot, inner = field.partition(".")
    return _look_up(_look_up(record, outer), inner) if dot else _ABSENT


def _no_field(field: str, names: Iterable[str], option: str) -> str:
    return f"no field {field!r} among {list(names)!r:.300}; choose one with {option}"
