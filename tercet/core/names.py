"""A name without the punctuation that stands beside it."""

import re
from collections.abc import Callable, Collection
from typing import Any, Self

from tercet.core.abbreviations import is_abbreviation, word_before
from tercet.core.document import Span

PRONOUNS = frozenset(
    """i me my we us our you your he him his she her it its they them their who whom whose which
    this that these those himself herself itself themselves""".split()  # noqa: SIM905
)

_PAIRS = ("()", "[]", "{}", '""', "''", "“”", "‘’", "«»", "（）", "《》", "「」", "『』", "【】")
_SEPARATORS = ",;:!?.…|`，。；：！？、"
_POSSESSIVE = re.compile(r"(?<=.)['’][sS]\Z", re.DOTALL)
_MARK_APART = re.compile(r"\S [,.](?: |\Z)|`` |` ` ")
_COMMA_ATTACHED = re.compile(r"\w, ")


def is_pronoun(name: str) -> bool:
    # "US" and "WHO" are not.
    return name.casefold() in PRONOUNS and not name[1:].isupper()


def is_tokenised(text: str) -> bool:
    """Whether punctuation is set apart, as in many benchmarks. Such a text has settled already
    which marks belong to a word."""
    return bool(_MARK_APART.search(text)) and not _COMMA_ATTACHED.search(text)


def has_attached_stop(text: str, end: int) -> bool:
    """Whether the word that stops at `end` is followed at once by a stop, and nothing else."""
    return text[end - 1].isalnum() and text[end : end + 2] in (".", ". ")


def edge_marks(name: str) -> tuple[str, str]:
    """What at the start and at the end of `name` is punctuation around it, if anything."""
    if name[0].isalnum() and name[-2:].isalnum():
        return "", ""
    if name[0] + name[-1] in _PAIRS and not {name[0], name[-1]} & set(name[1:-1]):
        return name[0], name[-1]
    possessive = _POSSESSIVE.search(name)
    first = name[0] if _is_loose(name[0], name) and not re.match(r"\.\w", name) else ""
    return first, possessive[0] if possessive else name[-1] if _is_loose(name[-1], name) else ""


def _is_loose(mark: str, name: str) -> bool:
    for pair in _PAIRS:
        if mark in pair:
            opening, closing = pair[0], pair[1]
            if opening == closing:
                return name.count(mark) % 2 == 1
            return name.count(mark) > name.count(closing if mark == opening else opening)
    return mark in _SEPARATORS


class NameCleaner:
    """The arguments are those of `TripleConfig`. `marked_words` may hold bare marks too."""

    def __init__(
        self,
        abbreviations: Collection[str] = (),
        marked_words: Collection[str] = (),
        whole_tokens: bool = False,
    ) -> None:
        self._abbreviations, self._marked = frozenset(abbreviations), frozenset(marked_words)
        self._whole_tokens = whole_tokens

    @classmethod
    def for_model(cls, config: Any) -> Self | None:
        if not config.clean_names:
            return None
        return cls(config.abbreviations, config.marked_words, config.whole_tokens)

    def __call__(self, text: str, span: Span, around: Callable[[], Span]) -> Span:
        """The name as it is given out. `around` gives its sentence or window."""
        trimmed = self.trim(text, span)
        whole = (span[0], span[1] + (self._whole_tokens and has_attached_stop(text, span[1])))
        return whole if trimmed != whole and is_tokenised(text[slice(*around())]) else trimmed

    def trim(self, text: str, span: Span) -> Span:
        """A name that is all punctuation stays as it is."""
        start, end = span
        while name := text[start:end].strip():
            start = text.index(name, start)
            end = start + len(name)
            first, last = edge_marks(name)
            if last and not self._keeps_last(name, last):
                start, end = start + (first + last in _PAIRS), end - len(last)
            elif first and self._marked.isdisjoint((first, name.split()[0])):
                start += 1
            else:
                return start, end
        return span

    def _keeps_last(self, name: str, mark: str) -> bool:
        if not self._marked.isdisjoint((mark, name.split()[-1].replace("’", "'"))):
            return True
        return mark == "." and is_abbreviation(
            word_before(name, len(name) - 1), self._abbreviations
        )
