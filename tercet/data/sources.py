"""Opening a source of annotations, and recognising its format."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tercet.data.annotations import Cause
from tercet.data.draft import Item
from tercet.data.formats import brat, finred, read_rows, recognise, table
from tercet.data.hub import dataset_rows, is_dataset_id, load_hub_dataset
from tercet.data.json_rows import json_rows
from tercet.data.lines import read_lines
from tercet.errors import TercetError

# How far down a file its header, or its first record, is looked for.
_OPENING_LINES = 50


def open_source(
    source: str | os.PathLike[str] | Iterable[Any], format: str | None
) -> tuple[str, str, Iterator[Item]]:
    """The source's name for messages, its format, and what its reader yields."""
    if not isinstance(source, str | os.PathLike):
        return "the data", *_open_rows("the data", dataset_rows("", source), format)
    name = os.fspath(source)
    path = Path(name).expanduser()
    if path.exists():
        return name, *_open_path(path, format)
    if not is_dataset_id(name):
        raise TercetError(f"{name} does not exist")
    return name, *_open_rows(name, dataset_rows(f"{name}, ", load_hub_dataset(name)), format)


def open_records(path: Path) -> Iterator[Item]:
    if not path.exists():
        raise TercetError(f"{path} does not exist")
    if path.is_dir():
        raise TercetError(f"{path} is a folder, not a file of records")
    return _open_file(path, "records")[1]


def source_files(path: Path, format: str) -> list[Path]:
    """Every file that reading `path` in this format opens."""
    if format == "brat":
        return [file for pair in brat.files(path) for file in pair]
    return list(finred.files(path)) if format == "finred" else [path]


def _open_path(path: Path, format: str | None) -> tuple[str, Iterator[Item]]:
    if format == "brat" or (format is None and brat.recognises(path)):
        return "brat", brat.read(path)
    if path.is_dir():
        raise TercetError(f"{path} is a folder, and only brat data is read from one; name a file")
    if format == "finred" or (format is None and finred.recognises(path)):
        return "finred", finred.read(path)
    return _open_file(path, format)


def _open_file(path: Path, format: str | None) -> tuple[str, Iterator[Item]]:
    # The file is opened once, because it may be a pipe.
    lines = read_lines(path)
    opening = list(islice(lines, _OPENING_LINES))
    start = _json_start(opening)
    if format in (None, "csv") and (header := table.find_header(opening[:start])):
        return "csv", table.read_file(str(path), chain(opening, lines), header)
    if start is None and any(line.strip() for line in opening):
        if format in (None, "csv"):
            raise TercetError(table.no_header(str(path), opening))
        raise TercetError(f"{path} is neither JSON nor JSON Lines, which {format} format needs")
    start = start or 0
    # A title has no brace or bracket; anything else may be a damaged record, to be reported.
    while start and any(mark in "".join(opening[:start]) for mark in "{}"):
        start -= 1
    titles = [Cause.TITLE for line in opening[:start] if line.strip()]
    rows = json_rows(str(path), chain(opening[start:], lines), start + 1)
    format, items = _open_rows(str(path), rows, format)
    return format, chain(titles, items)


def _json_start(lines: list[str]) -> int | None:
    for index, line in enumerate(lines):
        text = line.lstrip()
        if text.startswith("{") or (text[:1] == "[" and text[1:].lstrip()[:1] in '{[]"'):
            return index
    return None


def _open_rows(
    name: str, rows: Iterator[tuple[str, Any]], format: str | None
) -> tuple[str, Iterator[Item]]:
    seen = []
    while format is None and (row := next(rows, None)):
        seen.append(row)
        if isinstance(row[1], Mapping):
            format = recognise(row[1])
    if format is None:
        if not seen:
            raise TercetError(f"{name} is empty")
        for origin, value in seen:
            if isinstance(value, Mapping):
                keys = ", ".join(map(str, islice(value, 12))) or "none"
                raise TercetError(
                    f"{origin}: no known format has these keys ({keys}). A Tercet record has "
                    '"text" and "triples"; --format names another format and shows what it lacks'
                )
    format = format or "records"
    if format in ("brat", "finred"):
        raise TercetError(f"the {format} format is read from files, and {name} is not one")
    return format, read_rows(format, chain(seen, rows))
