"""An annotated text as its file gives it, before offsets are checked and strings located."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tercet.core.document import Document, Span
from tercet.data.annotations import Cause, Lost


class RowError(Exception):
    """What is wrong with one row. Whoever catches it knows the file and line."""


class Mention(Struct, frozen=True, cache_hash=True, gc=False):
    """A string, offsets or both. `field` is what messages call it, such as "triples[0].object"."""

    field: str
    text: str | None = None
    span: Span | None = None
    type: str | None = None
    alternatives: tuple[Span, ...] = ()
    # Set where the mention has a row to itself, so that a fault costs only that row.
    origin: str | None = None
    entity: str | None = None
    # Why it points at no text, which costs only this mention and the triples on it.
    stray: str | None = None


class Link(Struct, frozen=True, gc=False):
    """A triple between two mentions."""

    subject: Mention
    relation: str
    object: Mention
    score: float | None = None
    # Set where the triple has a row to itself, so that a fault costs only that row.
    origin: str | None = None


def lost_row(
    origin: str, detail: object, relations: Sequence[str], cause: str = Cause.MALFORMED
) -> Lost:
    """The loss of one triple for each of `relations`, where "" is a label that is not known."""
    return Lost(origin, cause, str(detail), len(relations), tuple(relations))


@dataclass(slots=True)
class Draft:
    origin: str
    text: str
    links: list[Link] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    id: str | int | None = None
    notes: list[str] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    # Pairs whose label says that they have no relation.
    unrelated: list[Link] = field(default_factory=list)
    fields: Mapping[str, Any] = field(default_factory=dict)
    page_starts: tuple[int, ...] = ()
    # Why `predict` could not read the text.
    error: str | None = None
    # The first of the given offsets that cut through a word.
    inside_word: Span | None = None

    @property
    def arguments(self) -> list[Mention]:
        return [mention for link in self.links for mention in (link.subject, link.object)]

    def lose(
        self, cause: str, detail: object, relations: Sequence[str] = (), at: str | None = None
    ) -> None:
        """`at` is the origin of what is lost, if that has a row to itself."""
        self.lost.append(lost_row(at or self.origin, detail, relations, cause))

    def change_mentions(self, change: Callable[[Mention], Mention]) -> None:
        change = cache(change)  # A mention that several triples share stays one.
        self.mentions = list(map(change, self.mentions))
        self.links = [
            replace(x, subject=change(x.subject), object=change(x.object)) for x in self.links
        ]


class Caveat(str):
    """A sentence for `Annotations.caveats`."""


# What a reader yields: a text, one that needs no resolving, a row that gave none, a caveat, or
# the cause of a note on the whole file.
Item = Draft | Document | Lost | Caveat | str
