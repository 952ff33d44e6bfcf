"""The rows of a JSON array or of JSON Lines, each with the line that it starts on."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Self

from tercet.data.draft import RowError
from tercet.data.input.text_file import OVERLONG, TextFile, joined
from tercet.errors import TercetError

_SPACE, _GAP = re.compile(r"[\s\ufeff]*"), re.compile(r"[\s\ufeff,]*")
# A fault this near the end of what has been read may be a word or an escape that is cut short.
_LONGEST_TOKEN = 16
_READ_AHEAD = 100_000
_START = re.compile(r'\s*(\{|\[\s*([\[\]{"]|$))')


class _Decimal(float):
    """Remembers its spelling, because an object written as 3.50 must be found as "3.50"."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # `json` would keep the last value of a repeated key, and lose the others without a word.
    if len(row := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RowError(f"the key {key!r} is repeated")
    return row


# Not strict: a bare tab in a string can only mean a tab.
_DECODER = json.JSONDecoder(parse_float=_Decimal, object_pairs_hook=_object, strict=False)
_PLAIN = json.JSONDecoder(strict=False)


def json_start(lines: list[str]) -> int | None:
    """The index of the first line that begins like JSON."""
    return next((index for index, line in enumerate(lines) if _START.match(line)), None)


def json_rows(
    file: TextFile, start: int = 0, quick: Callable[[str], Any] | None = None
) -> Iterator[tuple[str, Any]]:
    """The rows from the line at index `start`, of which only a few are held at a time.

    `quick` sees each line of JSON Lines first. What it returns, but for None, is the row's value.
    """
    if _is_json_lines([line for line in file.opening[start:] if not line.isspace()]):
        return _unfolded(_json_lines(file, start, quick))
    return _unfolded(_values(file, start))


def _unfolded(rows: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """`DataFrame.to_json` writes a whole table as one object, unless it is told otherwise."""
    for origin, value in rows:
        if (table := _frame_rows(value) if isinstance(value, dict) else None) is None:
            return chain([(origin, value)], rows)
        return chain([(f"{origin}, row {n}", row) for n, row in enumerate(table, 1)], rows)
    return rows


def _frame_rows(frame: dict[str, Any]) -> list[Any] | None:
    match frame:
        case {"columns": [*names], "data": [*rows]} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
        case {"schema": {"fields": _}, "data": [*rows]}:
            return rows
    if not frame or not all(isinstance(part, dict) and part for part in frame.values()):
        return None
    if all(map(str.isdecimal, frame)):
        return list(frame.values())
    if all(map(str.isdecimal, index := next(iter(frame.values())))):
        return [{name: column.get(key) for name, column in frame.items()} for key in index]
    return None


def _is_json_lines(opening: list[str]) -> bool:
    if not opening:
        return True
    first = opening[0].strip()
    if first.startswith("[") or first == "{":
        return False
    # A first line that is sound but unfinished was either cut short or wrapped.
    if _fault(opening[0]) != len(opening[0]):
        return True
    text = "".join(opening)
    fault = _fault(text)
    return not (fault is None or (fault == len(text) and len(opening) > 2))


def _fault(text: str) -> int | None:
    """Where the value that `text` begins with goes wrong or breaks off."""
    try:
        json.JSONDecoder().raw_decode(text, _skip(text, 0))
    except (ValueError, RecursionError) as error:
        return getattr(error, "pos", 0)
    return None


def _json_lines(
    file: TextFile, start: int, quick: Callable[[str], Any] | None
) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(islice(file.lines(), start, None), start + 1):
        if line is OVERLONG:
            yield f"{file.name}, line {number}", file.too_long()
        elif quick and (value := quick(line)) is not None:
            yield f"{file.name}, line {number}", value
        # Files that were joined keep their byte-order marks.
        elif line := line.lstrip("\ufeff").rstrip():
            try:
                value = _DECODER.decode(line)
            except (RowError, ValueError, RecursionError) as error:
                value = RowError(_describe(error))
            yield f"{file.name}, line {number}", value


def _values(file: TextFile, start: int) -> Iterator[tuple[str, Any]]:
    """Arrays and objects over any number of lines. A fault here hides all that follows it."""
    pieces = islice(file.pieces(), start, None)
    # `text` is what has been read and not dropped. It begins at `column`, and `at` is on `line`.
    text, at, end, line, column = "", 0, 0, start + 1, 0
    count, in_array = 0, False
    while True:
        end = _skip(text, end, _GAP)
        line, at = line + text.count("\n", at, end), end
        if text.startswith("]" if in_array else "[", at):
            in_array, end = not in_array, at + 1
            continue
        try:
            value, end = _item(text, at, in_array)
        except json.JSONDecodeError as error:
            is_cut = error.pos > len(text) - _LONGEST_TOKEN or "Unterminated" in error.msg
            if is_cut and file.longest and len(text) - at > file.longest:
                raise TercetError(f"{file.name}, line {line}: {file.too_long('an item')}") from None
            # What is held at least doubles, so that a long item is parsed only a few times.
            if is_cut and (more := joined(pieces, max(len(text) - at, _READ_AHEAD))):
                column = at - 1 - text.rfind("\n", 0, at) if "\n" in text[:at] else column + at
                text, at, end = text[at:] + more, 0, 0
                continue
            if at == len(text) and not in_array:
                return
            line += text.count("\n", at, error.pos)
            error.colno += column * (error.lineno == 1)
            raise TercetError(f"{file.name}, line {line}: {_describe(error)}") from None
        except (ValueError, RecursionError) as error:
            raise TercetError(f"{file.name}, line {line}: {_describe(error)}") from None
        count += 1
        yield f"{file.name}, line {line}, record {count}", value


def _item(text: str, start: int, in_array: bool) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RowError as error:
        value, end = error, _PLAIN.raw_decode(text, start)[1]
    if in_array and not text.startswith((",", "]"), end := _skip(text, end)):
        raise json.JSONDecodeError("Expecting ',' or ']'", text, end)
    return value, end


def _skip(text: str, position: int, what: re.Pattern[str] = _SPACE) -> int:
    match = what.match(text, position)
    return match.end() if match else position


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    cause = "nested too deeply" if isinstance(error, RecursionError) else error
    return str(error) if isinstance(error, RowError) else f"not valid JSON ({cause})"
