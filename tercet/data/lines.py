"""The lines of a UTF-8 file."""

import re
from collections.abc import Iterator
from pathlib import Path

from tercet.errors import TercetError

# Bytes that are not UTF-8 decode to these surrogates, and UTF-16 is full of zero bytes.
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


def read_lines(path: Path) -> Iterator[str]:
    """Lines with their own endings, without a byte-order mark."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(file, 1):
            if match := _NOT_TEXT.search(line):
                fault = " (it holds a zero byte)" if match[0] == "\x00" else ""
                raise TercetError(
                    f"{path}, line {number}: this is not UTF-8 text{fault}; "
                    "save the file with the UTF-8 encoding, uncompressed"
                )
            yield line
