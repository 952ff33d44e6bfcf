"""Where a bare string stands in its text."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from tercet.core.document import Span
from tercet.data.folding import fold, fold_with_offsets

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han: a word may end at any letter.
SPACELESS = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff]"
)
# Syllables, and the first letter of a decomposed one.
_HANGUL = re.compile("[\uac00-\ud7a3\u1100-\u115f]")


class Found(NamedTuple):
    candidate_spans: list[Span]
    folded: bool = False
    whole: bool = True


class Finder:
    """Finds strings in one text."""

    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, string: str) -> Found:
        """The spans of the best kind: whole words before parts, then exact before folded."""
        exact = _occurrences(self.text, string)
        if whole := self._whole(exact):
            return Found(whole)
        folded_text, offsets = self._folded
        folded = [
            (offsets[start], offsets[end])
            for start, end in _occurrences(folded_text, fold(string).strip())
            if start in offsets and end in offsets
        ]
        if whole := self._whole(folded):
            return Found(whole, folded=True)
        return Found(exact or folded, folded=not exact, whole=False)

    @cached_property
    def _folded(self) -> tuple[str, dict[int, int]]:
        return fold_with_offsets(self.text)

    def _whole(self, spans: list[Span]) -> list[Span]:
        return [span for span in spans if is_whole(self.text, span)]


def is_whole(text: str, span: Span) -> bool:
    """Whether the span cuts through no word."""
    return _is_edge(text, span[0], False) and _is_edge(text, span[1], True)


def _is_edge(text: str, offset: int, end: bool) -> bool:
    if offset == 0 or offset == len(text):
        return True
    pair = text[offset - 1 : offset + 1]
    if pair.isascii():
        return not pair.isalnum()
    before, after = pair[0], pair[1]
    if unicodedata.category(after)[0] == "M":
        return False
    # Korean has spaces, but writes its particles straight after a name.
    if SPACELESS.search(pair) or not after.isalnum() or (end and _HANGUL.match(after)):
        return True
    # An accent or a vowel sign. The other marks are the variation selectors that end emoji.
    is_sign = unicodedata.category(before)[0] == "M" and not "\ufe00" <= before <= "\ufe0f"
    return not (before.isalnum() or is_sign)


def _occurrences(text: str, string: str) -> list[Span]:
    spans, start = [], -1
    while string and (start := text.find(string, start + 1)) >= 0:
        spans.append((start, start + len(string)))
    return spans


def nested(spans: Iterable[Span]) -> set[Span]:
    """The spans that lie inside a longer one."""
    inside = set()
    reach = 0
    for span in sorted(set(spans), key=lambda span: (span[0], -span[1])):
        if span[1] <= reach:
            inside.add(span)
        reach = max(reach, span[1])
    return inside


def closest_pair(subjects: Sequence[Span], objects: Sequence[Span]) -> tuple[Span, Span]:
    """The two spans with the least text between them, and the earliest of equal pairs.

    Both lists are in text order. A pair overlaps only when every pair does.
    """
    if len(subjects) == len(objects) == 1:
        return subjects[0], objects[0]
    pairs = []
    for subject in subjects:
        after = bisect_left(objects, subject[1], key=lambda span: span[0])
        if after < len(objects):
            pairs.append((objects[after][0] - subject[1], subject[0], subject, objects[after]))
        before = bisect_right(objects, subject[0], key=lambda span: span[1]) - 1
        if before >= 0:
            other = objects[before]
            pairs.append((subject[0] - other[1], other[0], subject, other))
    return min(pairs)[2:] if pairs else (subjects[0], objects[0])
