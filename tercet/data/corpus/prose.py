"""Telling a text file of prose from one with a text on each line."""

import re
from itertools import pairwise

from tercet.data.input.text_file import OPENING_LINES, TextFile
from tercet.errors import TercetError, option

_STOPS = tuple(".!?…。！？؟।")
_CLOSERS = "\"'”’»)]」』 "
_INNER_STOP = re.compile(r"\w\w\w[.!?][\"”’)]? +\w|[。！？؟।].")
# One or two words, and then a sentence ends: what is left of one that began on the line above.
_REMAINDER = re.compile(r"([^\s.]+ )?[^\s.]{5,}[.!?](\s|$)")
# No editor wraps lines later than this.
_WIDEST = 200


class ProseOrLinesError(TercetError):
    """A text file is read only once the user says which it holds."""


def holds_prose(file: TextFile) -> bool:
    """Whether sentences run on over the ends of its first lines. Raises if that is in doubt."""
    if file.suffix in (".md", ".sent"):
        return file.suffix == ".md"
    lines = [line for line in map(str.strip, file.opening) if line]
    if len(lines) < 2:
        return False
    breaks, width = len(lines) - 1, max(map(len, lines))
    unended = [(line, after) for line, after in pairwise(lines) if not _ends(line)]
    # A corpus in lower case begins every line so, and many scripts have no case.
    has_case = any(line[0].isupper() for line in lines) and not "".join(lines).isupper()

    def is_full(line: str, after: str) -> bool:
        return len(line) + 1 + len(after[:20].split()[0]) >= 0.85 * width and width <= _WIDEST

    def runs_on(line: str, after: str) -> bool:
        if line[-1] in ",，" or _REMAINDER.match(after):
            return True
        return after[0].islower() if has_case else is_full(line, after) and _has_inner_stop(line)

    run_on = sum(runs_on(*pair) for pair in unended)
    wrapped = sum(is_full(*pair) for pair in unended) >= 0.6 * len(unended)
    ends_only_at_last = (
        len(lines) < OPENING_LINES and _ends(lines[-1]) and 2 * len(unended) > breaks
    )
    if 5 * run_on >= breaks and (wrapped or ends_only_at_last):
        return True
    are_paragraphs = len(file.opening) >= 2 * len(lines) - 1 and _ends(lines[-1])
    if are_paragraphs and not _ends(lines[0]):
        return True
    may_be_prose = are_paragraphs and 2 * sum(map(_has_inner_stop, lines)) >= len(lines)
    are_headlines = 10 * sum(map(_ends, lines)) <= len(lines) and 5 * run_on < breaks
    are_sentences = 4 * len(unended) <= breaks and 10 * run_on <= breaks
    if may_be_prose or not (are_headlines or are_sentences):
        raise ProseOrLinesError(
            f"{file.name} may be prose, or have a text on each line. Give "
            f"{option('document', True)} to read it whole, or {option('lines', True)}"
        )
    return False


def _ends(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_STOPS)


def _has_inner_stop(line: str) -> bool:
    return bool(_INNER_STOP.search(line))
