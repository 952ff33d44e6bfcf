"""Where a name may start or end inside a word."""

import re
from collections.abc import Collection
from unicodedata import category

from tercet.core.document import Span

# Thai, Lao, Tibetan, Myanmar, Hangul, Khmer, kana and Han, which attach words to one another.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u9fff\uac00-\ud7ff\uf900-\ufaff"
    "\uff66-\uffdc\U00020000-\U0003ffff]"
)
_KINDS = {"Ll": "a", "Lu": "A", "Lt": "A", "Lo": "x", "Mn": "x", "Mc": "x", "Nd": "0"}
# For a model that did not count its own. Arabic and Hebrew, for two, attach their prepositions.
UNCOUNTED_CUTS = ("xx",)
# Past this many characters, a run of letters is no word.
LONGEST_WORD = 100


def word_cut(text: str, edge: int) -> str:
    """The kinds of the two characters that `edge` parts within a word, as "a0"; else nothing."""
    if len(pair := text[max(edge - 1, 0) : edge + 1]) < 2 or " " in pair:
        return ""
    kinds = _KINDS.get(category(pair[0]), "") + _KINDS.get(category(pair[1]), "")
    return kinds if len(kinds) == 2 and not _UNSPACED.search(pair) else ""


def whole_words(text: str, span: Span, cuts: Collection[str]) -> Span:
    """`span`, widened until it cuts no word but in the ways that `cuts` allows."""
    return _widened(text, span[0], -1, cuts), _widened(text, span[1], 1, cuts)


def _widened(text: str, edge: int, step: int, cuts: Collection[str]) -> int:
    moved = edge
    while (cut := word_cut(text, moved)) and cut not in cuts:
        moved += step
        if abs(moved - edge) == LONGEST_WORD:
            return edge
    return moved
