"""What kind of file this is: the one decision, for annotations and for a corpus."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from tercet.data.formats import FILE_FORMATS, LINE_FORMATS, table
from tercet.data.formats.mapped import Mapped
from tercet.data.input import TextFile, json_start
from tercet.data.input.table_rows import header_of

_SURELY_JSON = re.compile(r'\s*(\[\s*$|(\[\s*)?\{\s*("[^"]*"\s*:|$))')


def standoff_format(path: Path | None) -> str | None:
    """The format that keeps annotations beside their texts, if the path's name shows one."""
    return next((name for name, f in FILE_FORMATS.items() if path and f.recognises(path)), None)


def file_kind(
    file: TextFile, tables: Mapping[str, Mapped], *, may_be_text: bool = False
) -> str | None:
    """By its opening: a "table" in one of `tables`, "json", or one of `LINE_FORMATS`.

    A title may stand above any. But where the file may be plain text, a table or JSON must begin
    on its first line, and a format of lines must fit most of them.
    """
    lines = [line for line in file.opening if line.strip()]
    start = json_start(lines)
    for part in file.parts:
        header = header_of(part, partial(table.fitting, tables))
        if header and not (may_be_text and "".join(part.opening[: header.index]).strip()):
            return "table"
    for name in (n for line in lines[:start] for n, f in LINE_FORMATS.items() if f.opens(line)):
        fitting = sum(bool(LINE_FORMATS[name].LINE.match(line)) for line in lines)
        if fitting > 0.6 * len(lines) or not may_be_text:
            return name
    if may_be_text:
        return "json" if lines and _SURELY_JSON.match(lines[0]) else None
    return "json" if start is not None or not lines else None


def title_lines(file: TextFile) -> int:
    """How many stand above its JSON. One with a brace may be a damaged record, to be reported."""
    lines = file.opening[: json_start(file.opening) or 0]
    return next((n for n, line in enumerate(lines) if "{" in line or "}" in line), len(lines))
