"""Facts that hold between clusters: all the mentions of one entity in a document."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from tercet.core.document import Span
from tercet.data import limits
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Link, Mention, RowError
from tercet.data.mentions import closest_pair
from tercet.data.offsets import checked_span


class Fact(NamedTuple):
    """`subject` and `object` are values of `Mention.entity`; `evidence` numbers sentences."""

    subject: str
    relation: str
    object: str
    origin: str
    evidence: Collection[int] = ()


def add_facts(draft: Draft, facts: Sequence[Fact], sentence_starts: Sequence[int]) -> None:
    """Link each fact at the two mentions that state it best.

    A fact holds for some pair of mentions, and the data does not say which. So the two get the
    other mentions of their clusters as alternatives, of which training needs only one pair.
    """
    # For each cluster, where in `draft.mentions` each of its spans is.
    clusters: dict[str | None, dict[Span, int]] = {}
    for index, mention in enumerate(draft.mentions):
        with suppress(RowError):  # Reported when the draft is resolved.
            span = checked_span(draft.text, mention, mention.span or (0, 0))
            clusters.setdefault(mention.entity, {}).setdefault(span, index)
    spans_of = {cluster: sorted(spans) for cluster, spans in clusters.items()}

    def argument(cluster: str, span: Span) -> Mention:
        index = clusters[cluster][span]
        if not draft.mentions[index].alternatives:
            others = sorted(spans_of[cluster], key=lambda other: abs(other[0] - span[0]))
            nearest = sorted(other for other in others[: limits.MAX_CANDIDATES] if other != span)
            draft.mentions[index] = replace(draft.mentions[index], alternatives=tuple(nearest))
        return draft.mentions[index]

    for fact in facts:
        if absent := [end for end in (fact.subject, fact.object) if end not in spans_of]:
            detail = f"{fact.relation}: nothing mentions {absent[0]}"
            draft.lose(Cause.NO_MENTION, detail, [fact.relation], fact.origin)
            continue
        first, second = _best(spans_of[fact.subject], spans_of[fact.object], fact, sentence_starts)
        subject, object_ = argument(fact.subject, first), argument(fact.object, second)
        draft.links.append(Link(subject, fact.relation, object_))


def _best(
    subjects: list[Span], objects: list[Span], fact: Fact, sentence_starts: Sequence[int]
) -> tuple[Span, Span]:
    """The closest pair: within the evidence if it can be, and then within one sentence."""

    def by_sentence(spans: list[Span]) -> dict[int, list[Span]]:
        sentences: dict[int, list[Span]] = {}
        for span in spans:
            sentences.setdefault(bisect_right(sentence_starts, span[0]), []).append(span)
        return {n: found for n, found in sentences.items() if n in fact.evidence} or sentences

    first, second = by_sentence(subjects), by_sentence(objects)
    pairs = [closest_pair(first[n], second[n]) for n in first if n in second]
    if apart := [(a, b) for a, b in pairs if _gap(a, b) >= 0]:
        return min(apart, key=lambda pair: _gap(*pair))
    subjects, objects = ([s for spans in side.values() for s in spans] for side in (first, second))
    return closest_pair(subjects, objects)


def _gap(a: Span, b: Span) -> int:
    return max(a[0] - b[1], b[0] - a[1])
