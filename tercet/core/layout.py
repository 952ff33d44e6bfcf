"""Text as people lay it out: where its blocks start, and its words without the markup."""

import re
from collections.abc import Iterator
from typing import Any

from tercet.core.document import Span

_LINE = re.compile(r"[^\n\r\f\u2028\u2029]*(?:\r\n|[\n\r\f\u2028\u2029]|\Z)")
_MARKER = re.compile(
    r"""[\s\ufeff]* (?:>\s*)* (?:
        (?P<heading>\#{1,6}) \s
      | (?: (?P<dash>[-–—+*]) \s | [•◦▪▫‣⁃●○■□►▸➤✓·] ) \s* (?:\[[ xX]\]\s)?
      | \(? (?: (?P<number>[0-9]{1,3}) (?:\.[0-9]{1,2})* | (?P<letter>[a-z]) ) (?:[.)]\s|、)
    )""",
    re.VERBOSE,
)
_QUOTING = re.compile(r"\s*(?:>\s*)+")
# A rule, a heading's underline, a table's header line or a code fence. The "+" after the repeat
# keeps it from giving spaces back to the end of the pattern, which would take quadratic time.
_RULE = re.compile(r"\s*(?:[-=_*|:+][-=_*|:+ ]{2,}+|```\w*)\s*")
_INLINE = re.compile(
    r"""(?P<open_link>!?\[) [^\[\]]{1,300} (?P<close_link>\]\( (?:[^()\s]|\([^()\s]*\)){1,2000} \))
      | (?<![\w*`~]) (?P<open>\*{1,3}|_{1,3}|~~|`) (?![\s*_`]) [^*`~]{1,300}? (?<!\s)
        (?P<close>(?P=open)) (?![*_`~]|[0-9A-Za-z])""",
    re.VERBOSE,
)
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]+")
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]|\A | \Z")
_MARKUP_SIGN = re.compile(r"[*_`~\[|]")
_STRAIGHT = str.maketrans("“”„‟‘’‚‛\u2010\u2011", "\"\"\"\"''''--")
_UNFINISHED = re.compile(r"(?:[,&-]|\b(?:a|an|and|at|by|for|from|in|of|on|or|the|to|with))\Z")
# No editor wraps lines this long.
_WIDEST_WRAP = 160
# The characters on each side of a line break that can tell what kind it is.
_LINES_AROUND = 1000


def _lines(text: str) -> list[tuple[int, str]]:
    return [(found.start(), found[0]) for found in _LINE.finditer(text) if found[0]]


def _markers(lines: list[tuple[int, str]]) -> dict[int, re.Match[str]]:
    """The markers of headings and list items, by line. A wrap can put a dash or a number at the
    start of a line too, and "1. FC Aldport" is a name, so those count only in company."""
    found = {i: marker for i, (_, line) in enumerate(lines) if (marker := _MARKER.match(line))}
    ranks = {
        i: int(marker["number"]) if marker["number"] else 1000 + ord(marker["letter"])
        for i, marker in found.items()
        if marker["number"] or marker["letter"]
    }
    seen, ones = set(ranks.values()), list(ranks.values()).count(1)

    def counts(i: int) -> bool:
        if i in ranks:
            return not seen.isdisjoint((ranks[i] - 1, ranks[i] + 1)) or ranks[i] == 1 < ones
        if not found[i]["dash"] or i == 0 or lines[i - 1][1].rstrip()[-1:] in ".:!?>":
            return True
        return any(j in found for j in range(i - 6, i + 7) if j != i)

    return {i: marker for i, marker in found.items() if counts(i)}


def _stands_alone(line: str) -> bool:
    """Whether the line is empty, a rule or a table's row."""
    bare = line.strip()
    return not bare or bare[0] == "|" or "\t" in bare or bool(_RULE.fullmatch(bare))


def _ends_unwrapped(before: str, line: str, after: str) -> bool:
    """Whether the writer ended `line`: a wrap would have left no room for the next word."""
    line, words = line.rstrip(), after.split(maxsplit=1)
    if not words or words[0][0].islower() or _UNFINISHED.search(line[-6:]):
        return False
    width = min(max(len(before.rstrip()), len(line), len(after.rstrip())), _WIDEST_WRAP)
    return len(line) > _WIDEST_WRAP or len(line) + 1 + len(words[0]) < 0.7 * width


def block_starts(text: str) -> list[int]:
    """The character at which each paragraph, list item, heading or row but the first starts."""
    if text.isprintable() or len(lines := _lines(text)) < 2:
        return []
    markers = _markers(lines)
    alone = [_stands_alone(line) for _, line in lines]
    return [
        start
        for i, (start, line) in enumerate(lines[1:], start=1)
        if line.strip()
        and (
            i in markers
            or alone[i]
            or alone[i - 1]
            or (i - 1 in markers and markers[i - 1]["heading"])
            or _ends_unwrapped(lines[i - 2][1] if i > 1 else "", lines[i - 1][1], line)
        )
    ]


def last_block_start(text: str, span: Span) -> int:
    """Where the last block within `span` starts, if several share it; else its own start."""
    start, end = span
    if text[start:end].isprintable():
        return start
    near = max(start - _LINES_AROUND, 0)
    starts = (near + at for at in block_starts(text[near : end + _LINES_AROUND]))
    return max((at for at in starts if start < at < end), default=start)


def markup(text: str) -> Iterator[Span]:
    """The stretches that lay the text out and say nothing. They may overlap."""
    lines = _lines(text)
    markers = _markers(lines)
    for i, (start, line) in enumerate(lines):
        bare = line.rstrip()
        if _RULE.fullmatch(bare):
            yield start, start + len(bare)
        elif opening := markers.get(i) or _QUOTING.match(line):
            yield start, start + opening.end()
        elif bare.lstrip().startswith("|"):
            yield start, start + bare.index("|") + 1
            yield start + len(bare) - bare.endswith("|"), start + len(bare)
    yield from _inline_markup(text, 0, len(text))
    yield from (found.span() for found in _INVISIBLE.finditer(text))


def _inline_markup(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _INLINE.finditer(text[start:end]):
        names = ("open", "close") if found["open"] else ("open_link", "close_link")
        (a, b), (c, d) = map(found.span, names)
        yield from ((start + a, start + b), (start + c, start + d))
        yield from _inline_markup(text, start + b, start + c)


def plain_text(text: str) -> tuple[str, Any]:
    """The text on one line, with single spaces, straight quotes and no markup; and an array with
    the position in `text` of each of its characters."""
    import numpy as np  # Commands that only split sentences start without it.

    def without(text: str, origins: Any, spans: Iterator[Span]) -> tuple[str, Any]:
        keep = np.ones(len(text), dtype=bool)
        for start, end in spans:
            keep[start:end] = False
        code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
        return code_points[keep].tobytes().decode("utf-32-le", "surrogatepass"), origins[keep]

    bare = text.rstrip()
    if (
        bare[:1].isalnum()
        and bare.isprintable()
        and not ("  " in bare or _MARKUP_SIGN.search(bare))
    ):
        return bare.translate(_STRAIGHT), np.arange(len(bare))
    text, origins = without(text, np.arange(len(text)), markup(text))
    # Of each run of white space one character stays, but none at either end.
    spaces = (found.span() for found in _ODD_SPACE.finditer(text))
    surplus = ((a + (a > 0 and b < len(text)), b) for a, b in spaces)
    text, origins = without(text, origins, surplus)
    return re.sub(r"[^\S ]", " ", text).translate(_STRAIGHT), origins
