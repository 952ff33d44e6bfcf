"""A name in whole words, without the punctuation that stands beside it."""

import re
from collections.abc import Callable, Collection
from typing import Any, Self

from tercet.core.abbreviations import LEADING, is_abbreviation, word_before
from tercet.core.document import Span
from tercet.core.spellings import PAIRS, SEPARATORS, Spellings
from tercet.core.word_edges import UNCOUNTED_CUTS, whole_words

PRONOUNS = frozenset(
    """i me my we us our you your he him his she her it its they them their who whom whose which
    this that these those himself herself itself themselves""".split()  # noqa: SIM905
)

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


def bare_name(text: str, span: Span) -> Span:
    """`span` without a title such as "Dr." before the name, or a stop after it."""
    title, _, name = text[slice(*span)].partition(" ")
    lead = len(title) + 1 if name and title.removesuffix(".") in LEADING else 0
    return span[0] + lead, span[1] - (text[span[1] - 1] == ".")


def edge_marks(name: str) -> tuple[str, str]:
    """What at the start and at the end of `name` is punctuation around it, if anything."""
    if name[0].isalnum() and name[-2:].isalnum():
        return "", ""
    if name[0] + name[-1] in PAIRS and not {name[0], name[-1]} & set(name[1:-1]):
        return name[0], name[-1]
    possessive = _POSSESSIVE.search(name)
    first = name[0] if _is_loose(name[0], name) and not re.match(r"\.\w", name) else ""
    return first, possessive[0] if possessive else name[-1] if _is_loose(name[-1], name) else ""


def _is_loose(mark: str, name: str) -> bool:
    for pair in PAIRS:
        if mark in pair:
            opening, closing = pair[0], pair[1]
            if opening == closing:
                return name.count(mark) % 2 == 1
            return name.count(mark) > name.count(closing if mark == opening else opening)
    return mark in SEPARATORS


class NameCleaner:
    """The arguments are those of `TripleConfig`. `marked_words` may hold bare marks too."""

    def __init__(
        self,
        abbreviations: Collection[str] = (),
        marked_words: Collection[str] = (),
        whole_tokens: bool = False,
        word_cuts: Collection[str] | None = None,
        clean_names: bool = True,
    ) -> None:
        self._abbreviations, self._marked = Spellings(abbreviations), Spellings(marked_words)
        self._marked_as_is = frozenset(marked_words)
        self._cuts = UNCOUNTED_CUTS if word_cuts is None else word_cuts or ()
        self._whole_tokens, self.trims = whole_tokens, clean_names

    @classmethod
    def for_model(cls, config: Any) -> Self:
        words = config.abbreviations, config.marked_words or ()
        return cls(*words, config.whole_tokens, config.word_cuts, config.clean_names)

    def __call__(self, text: str, span: Span, around: Callable[[], Span]) -> Span:
        """The name as it is given out. `around` gives its sentence or window."""
        span = self.widen(text, span)
        if not self.trims:
            return span
        trimmed = self.trim(text, span)
        whole = (span[0], span[1] + (self._whole_tokens and has_attached_stop(text, span[1])))
        return whole if trimmed != whole and is_tokenised(text[slice(*around())]) else trimmed

    def widen(self, text: str, span: Span) -> Span:
        return whole_words(text, span, self._cuts)

    def trim(self, text: str, span: Span) -> Span:
        """A name that is all punctuation stays as it is."""
        start, end = span
        while name := text[start:end].strip():
            start = text.index(name, start)
            end = start + len(name)
            first, last = edge_marks(name)
            if last and not self._keeps_last(name, last, text[end : end + 2]):
                start, end = start + (first + last in PAIRS), end - len(last)
            elif first and first not in self._marked and name.split()[0] not in self._marked:
                start += 1
            else:
                return start, end
        return span

    def _keeps_last(self, name: str, mark: str, after: str) -> bool:
        word = name.split()[-1].replace("’", "'")
        if not self._marked_as_is.isdisjoint((mark, word)):
            return True
        if mark != ".":
            return word in self._marked
        # Most words of any shape have their stop only because their sentence ends there.
        if word in self._marked and (after[:1] == "," or after.lstrip().islower()):
            return True
        return is_abbreviation(word_before(name, len(name) - 1), self._abbreviations)
