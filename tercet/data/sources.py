"""Opening a source of annotations, and recognising its format."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

from tercet.core.document import Document
from tercet.data.annotations import Cause
from tercet.data.draft import Item
from tercet.data.fields import Rows
from tercet.data.formats import (
    FILE_FORMATS,
    LINE_FORMATS,
    ROW_FORMATS,
    brat,
    finred,
    format_named,
    read_rows,
    recognise,
    recognised_as,
    records,
    table,
)
from tercet.data.formats.mapped import Mapped
from tercet.data.formats.near_misses import explain
from tercet.data.input import Dataset, Input, Source, TextFile, json_rows
from tercet.data.input.table_rows import SEPARATORS
from tercet.data.kinds import file_kind, standoff_format, title_lines
from tercet.errors import TercetError, option

# How many rows are looked at for one that shows its format.
_OPENING_ROWS = 1000


@dataclass
class Reader:
    """Opens one source, and then knows its `format`."""

    format: str = ""
    # The names that the user has given for the fields.
    layout: Mapped | None = None
    # Predictions are held to no limits.
    gold: bool = True
    # The format that the content shows, which may not be the one that was asked for.
    likely: str | None = None

    @classmethod
    def of_user(cls, format: str | None, fields: Mapping[str, str] | Iterable[str] | None) -> Self:
        format = "" if format is None else format_named(format)
        if fields and format not in ("", "csv"):
            raise TercetError(
                f"{option('fields', flag='--field')} describes a layout of your own; "
                f"leave out {option('format', format)}"
            )
        return cls("mapped", Mapped.of_user(fields)) if fields else cls(format)

    @property
    def advice(self) -> str:
        """A sentence for when a source fails in another format than the one that it shows."""
        if self.layout or self.likely in (None, recognised_as(self.format)):
            return ""
        ways = f"pass {option('format', self.likely)}, or leave {option('format')} out"
        return f"It looks like the {self.likely} format: {ways}."

    def open(self, source: Input) -> Iterator[Item]:
        if isinstance(source, Dataset):
            return self.rows(source.name, source.rows(list))
        if (path := source.path) and not self.layout:
            by_name = standoff_format(path)
            self.format = self.format or by_name or ""
            if self.format in FILE_FORMATS or path.is_dir() or path.suffix in (".ann", ".tup"):
                self.likely = by_name or _shown(source)
            if self.advice:
                raise TercetError(f"{path} is not in the {self.format} format. {self.advice}")
            if self.format == "brat" or (self.format == "finred" and path.is_file()):
                return FILE_FORMATS[self.format].read(path)
        if isinstance(source, TextFile):
            return self._file(source)
        raise TercetError(
            f"{source.path} is a folder, and only brat data or Parquet files are read from one; "
            "name a file"
        )

    def _file(self, file: TextFile) -> Iterator[Item]:
        tables = {self.format: self.layout} if self.layout else table.formats(file, self.format)
        opening, kind = file.opening, file_kind(file, tables)
        if kind == "table" and (found := table.find(file, tables)):
            self.format, (_, above, rows) = found
            file.strict &= self.format != "review"  # Its reader works out the encoding.
            return chain(_titles(above), read_rows(self.format, rows, self.layout, self.gold))

        if kind in LINE_FORMATS and self.format in ("", kind):
            self.format, format = kind, LINE_FORMATS[kind]
            first = next(number for number, line in enumerate(opening) if format.opens(line))
            return chain(_titles(opening[:first]), format.read_lines(file.numbered(first)))

        reads_rows = self.layout or self.format in ("", *ROW_FORMATS)
        if reads_rows and kind == "json":
            start = title_lines(file)
            rows = json_rows(file, start, quick=None if self.layout else records.from_line)
            return chain(_titles(opening[:start]), self.rows(file.name, rows))

        list(islice(file.lines(), len(opening)))  # Bytes that are no text would be the real cause.
        columns = tables.get("csv") or next(iter(tables.values()), None)
        if columns and (self.layout or not columns.lists):
            fault = table.no_header(file.name, opening, columns)
        else:
            denial = "neither JSON nor JSON Lines, nor a table" if reads_rows else "not"
            fault = f"{file.name} is {denial} in the {self.format} format"
        self.likely = _shown(file) if self.format else None
        raise TercetError(f"{fault}. {self.advice}".strip() if self.format else fault)

    def rows(self, name: str, rows: Rows) -> Iterator[Item]:
        rows, seen = iter(rows), []
        for origin, value in islice(rows, 0 if self.layout else _OPENING_ROWS):
            seen.append((origin, value))
            self.likely = recognise(value) or self.likely
            is_row = isinstance(value, Mapping)
            # Several formats look like doccano's until something is annotated.
            if self.likely == "doccano" and not (is_row and value.get("relations")):
                continue
            if self.likely or (self.format and is_row):
                break
        if not self.format or (self.format, self.likely) == ("csv", "review"):
            self.format = self.likely or _unknown(name, seen)
        if not self.layout and self.format not in ROW_FORMATS:
            raise TercetError(f"the {self.format} format is read from files, and {name} is not one")
        return read_rows(self.format, chain(seen, rows), self.layout, self.gold)


def _shown(source: Input) -> str | None:
    """The format that a file's opening shows, for a message. This may use the file up."""
    if isinstance(source, TextFile):
        with suppress(TercetError):
            (reader := Reader())._file(source)
            return reader.format
    return None


def _titles(lines: list[str]) -> list[Item]:
    return [Cause.TITLE for line in lines if line.strip(f'{SEPARATORS}" \r\n')[:1] not in "<"]


def _unknown(name: str, seen: list[tuple[str, object]]) -> str:
    """Raises, unless some format can report each row's own fault, as records can of a list."""
    if not seen:
        raise TercetError(f"{name} is empty")
    objects = [(origin, row) for origin, row in seen if isinstance(row, Mapping)]
    for origin, row in objects:
        if cause := explain(row):
            raise TercetError(f"{origin}: {cause}")
        # Its reader names the value that is null.
        if format := recognise({key: "" if value is None else value for key, value in row.items()}):
            return format
    for origin, row in objects:
        keys = ", ".join(map(str, islice(row, 12))) or "none"
        raise TercetError(
            f'{origin}: no known format has these keys ({keys}). A Tercet record has "text" and '
            f'"triples"; {option("fields", "ROLE=NAME", flag="--field")} reads a layout of your '
            f"own, and {option('format')} names another format and shows what it lacks"
        )
    return "records"


def source_files(source: Source, format: str = "records") -> list[Path]:
    """Every file that reading `source` in this format opens, so that no output replaces one."""
    if not isinstance(source, str | os.PathLike):
        return []
    path = Path(source).expanduser()
    if format == "brat":
        return [file for pair in brat.files(path) for file in pair]
    if path.is_dir():
        return list(path.rglob("*.parquet"))
    return list(finred.files(path)) if format == "finred" else [path]


def open_records(source: Input, *, textless: bool) -> Iterator[Item]:
    """What a model wrote: records, a table of triples, or an extractor's lists of triples."""
    if not isinstance(source, Dataset):
        is_table = isinstance(source, TextFile) and table.find(source, table.formats(source, "csv"))
        return Reader("csv" if is_table else "records", gold=False).open(source)
    opening = list(islice(rows := source.rows(list), 1))
    first, rows = opening[0][1] if opening else None, chain(opening, rows)
    is_triple = isinstance(first, Mapping) and isinstance(first.get("subject"), Mapping)
    if not (is_triple or isinstance(first, list)):
        return read_rows("csv" if recognise(first) == "csv" else "records", rows, gold=False)
    if not textless:
        raise TercetError(
            "these are triples without their texts; call the extractor with "
            "`return_entities=True`, or use `tercet.predict`"
        )
    lists = (row for _, row in rows)
    return map(_textless, [list(lists)] if is_triple else lists)


def _textless(triples: object) -> Document:
    try:
        return Document.from_record({"text": "", "triples": triples})
    except (KeyError, TypeError, AttributeError):
        raise TercetError(f"expected triples from an extractor, not {triples!r:.80}") from None
