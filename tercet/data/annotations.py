"""What reading gives: the documents, and an account of all that was changed or left out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from tercet.core.document import Document
from tercet.errors import option

# A model may have hundreds of relations, which would fill the screen.
MOST_NAMES_SHOWN = 12


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = len(ordered) - MOST_NAMES_SHOWN
    return (", ".join(ordered[:MOST_NAMES_SHOWN]) or "none") + f" and {more} more" * (more > 0)


class Cause:
    """The keys of `Annotations.notes`, worded to stand beside a count."""

    # These cost no triple and no entity.
    AMBIGUOUS: Final = "mentions with several candidate spans"
    FOLDED: Final = "mentions spelled differently in the text"
    PART_OF_WORD: Final = "mentions found only inside a word"
    INSIDE_WORD: Final = "mentions whose offsets fall inside a word"
    TRIMMED: Final = "mentions trimmed of white space"
    WRONG_OFFSETS: Final = "mentions with wrong offsets, found by their text"
    RECOUNTED: Final = "offsets recounted for emoji, line endings or a byte-order mark"
    DUPLICATE: Final = "duplicate triples dropped"
    NO_RELATION: Final = "pairs labelled as unrelated"
    TITLE: Final = "title lines skipped"
    COREFERENCE: Final = "coreference clusters cut between sentences"
    LAYER: Final = "other annotation layers ignored"
    EXCLUSIVE_ENDS: Final = "files whose ends were taken as exclusive"
    DENIED: Final = "relations and events marked as negated or speculated, which give no triple"
    ATTRIBUTE: Final = "attributes, normalisations and notes ignored"

    # Each of these is also in `Annotations.lost`.
    MALFORMED: Final = "malformed rows skipped"
    FRAGMENTS: Final = "entities in fragments"
    ON_FRAGMENTS: Final = "relations on entities in fragments"
    EVENT: Final = "events"
    CROSS_SENTENCE: Final = "relations and entities across sentences"
    MISMATCH: Final = "mentions whose tokens are not their names"
    EXTRA_SLOT: Final = "extra slots of objects"
    UNLABELLED: Final = "relations without a label"
    BLANK: Final = "regions of only white space"
    NOT_A_SPAN: Final = "relations on regions that hold no text"
    NO_MENTION: Final = "relations on clusters without a mention"
    UNPLACED: Final = "entities of unrelated pairs that are not in the text"
    SLOT: Final = "slot features"
    NOT_ACCEPTED: Final = "tasks that were rejected or ignored"
    ONLY_PREDICTED: Final = "texts with only predictions"
    NOT_ANNOTATED: Final = "texts that are not annotated"
    NO_VERDICT: Final = "sentences without a verdict"
    HALF_REVIEWED: Final = "sentences that are only partly reviewed"
    OTHER_ANNOTATION: Final = "further annotations of the same text"


@dataclass(frozen=True, slots=True)
class Lost:
    """Something annotated that no document holds, and how many triples went with it."""

    origin: str
    cause: str
    detail: str
    triples: int = 0
    # The labels of those triples, as far as they can be read.
    relations: tuple[str, ...] = field(default=(), compare=False, repr=False)


@dataclass(slots=True)
class Annotations:
    format: str
    documents: list[Document] = field(default_factory=list, repr=False)
    notes: Counter[str] = field(default_factory=Counter)
    lost: list[Lost] = field(default_factory=list, repr=False)
    # The labels that were taken to mean no relation, each with its number of pairs.
    unrelated: Counter[str] = field(default_factory=Counter)
    # What this data means for training and scoring, in whole sentences.
    caveats: list[str] = field(default_factory=list)

    @property
    def lost_triples(self) -> int:
        """The gold triples that no document holds, whatever the cause. A score misses them."""
        return sum(item.triples for item in self.lost)

    def totals(self) -> tuple[int, int]:
        """The number of texts read, and of their triples."""
        return len(self.documents), sum(len(document.triples) for document in self.documents)

    def summary(self) -> str:
        """A line of totals, then a line for each cause and each caveat."""
        texts, triples = self.totals()
        lines = [
            f"{counted(texts, 'text')} and {counted(triples, 'triple')} ({self.format} format)"
        ]
        lost: dict[str, list[Lost]] = {}
        for item in self.lost:
            lost.setdefault(item.cause, []).append(item)
        for cause, count in self.notes.items():
            line = f"  {cause}: {count:,}"
            if items := lost.get(cause):
                triples = sum(item.triples for item in items)
                left_out = f"triples lost: {triples:,}" if triples else "left out"
                line += f" ({left_out}; first at {items[0].origin})"
            elif cause == Cause.NO_RELATION and self.unrelated:
                labels = ", ".join(map(repr, self.unrelated))
                keep, add = option("keep_relation"), option("no_relation")
                line += f" ({labels}; {keep} keeps a label, {add} adds one)"
            lines.append(line)
        return "\n".join(lines + [f"  Note: {caveat}" for caveat in self.caveats])
