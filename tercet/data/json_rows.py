"""The rows of a JSON array or of JSON Lines, each with the line that it starts on."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Self

from tercet.data.draft import RowError
from tercet.errors import TercetError

_SPACE = re.compile(r"[\s\ufeff]*")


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


_DECODER = json.JSONDecoder(parse_float=_Decimal, object_pairs_hook=_object)


def json_rows(name: str, lines: Iterable[str], first: int = 1) -> Iterator[tuple[str, Any]]:
    """(origin, value) pairs. The value of a line that is not JSON is a `RowError`."""
    numbered = enumerate(lines, first)
    for number, line in numbered:
        if not line.strip():
            continue
        if line.lstrip().startswith("[") or _continues(line):
            rest = [line, *(line for _, line in numbered)]
            text = "".join(rest)
            if line.lstrip().startswith("[") or _starts_with_value(text):
                yield from _values(name, text, number)
            else:
                yield from _json_lines(name, enumerate(rest, number))
        else:
            yield from _json_lines(name, chain([(number, line)], numbered))


def _json_lines(name: str, numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[str, Any]]:
    for number, line in numbered:
        # Files that were joined keep their byte-order marks.
        if line := line.lstrip("\ufeff").rstrip():
            try:
                value = _DECODER.decode(line)
            except RowError as error:
                value = error
            except (ValueError, RecursionError) as error:
                value = RowError(_describe(error))
            yield f"{name}, line {number}", value


def _continues(line: str) -> bool:
    """Whether the line is sound so far but unfinished, as in indented JSON."""
    try:
        json.loads(line)
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError) and error.pos == len(line)
    return False


def _starts_with_value(text: str) -> bool:
    try:
        json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return text.lstrip().partition("\n")[0].strip() == "{"
    return True


def _values(name: str, text: str, first: int) -> Iterator[tuple[str, Any]]:
    """Arrays and objects over any number of lines. A fault here hides all that follows it."""
    line, counted, count, in_array = first, 0, 0, False
    position = _skip(text, 0)
    try:
        while position < len(text) or in_array:
            if text.startswith("]" if in_array else "[", position):
                in_array = not in_array
                position = _skip(text, position + 1)
                continue
            line += text.count("\n", counted, position)
            counted, count = position, count + 1
            try:
                value, position = _DECODER.raw_decode(text, position)
            except RowError as error:
                value, position = error, json.JSONDecoder().raw_decode(text, position)[1]
            yield f"{name}, line {line}, record {count}", value
            position = _skip(text, position)
            if text.startswith(",", position):
                position = _skip(text, position + 1)
            elif in_array and not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError):
            line = first + error.lineno - 1
        raise TercetError(f"{name}, line {line}: {_describe(error)}") from None


def _skip(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    if isinstance(error, RecursionError):
        return "not valid JSON (nested too deeply)"
    return f"not valid JSON ({error})"
