"""From a draft to a document: offsets checked, bare strings located, duplicates dropped."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from tercet.core.document import Document, Entity, Span, Triple
from tercet.data import limits
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Mention, RowError, lost_row
from tercet.data.fields import show
from tercet.data.mentions import Finder, Found, closest_pair, is_whole, nested
from tercet.data.offsets import StrayError, checked_span


def resolve(draft: Draft, *, limited: bool = True) -> Document | None:
    """What is changed or left out goes into the draft's `notes` and `lost`.

    There is no document when the text's own row is malformed, or all of its triples' rows are.
    """
    if limited and (over := limits.excess(len(draft.text), len(draft.links), len(draft.mentions))):
        _refuse(draft, [over])
        return None
    locator = _Locator(draft.text)
    _add_unrelated(draft, locator)
    faults = locator.add(draft.mentions + draft.arguments)
    if faults and not _survives(draft, faults):
        return None
    triples, entities = _build(draft, locator)
    cut = {span for span, *_ in locator.given.values() if not is_whole(draft.text, span)}
    draft.notes += [Cause.INSIDE_WORD] * len(cut)
    draft.inside_word = min(cut, default=None)
    rest = draft.id, draft.origin, draft.fields, draft.page_starts, draft.error
    return Document(draft.text, triples, entities, *rest)


def _refuse(draft: Draft, details: Iterable[str]) -> None:
    relations = [link.relation for link in draft.links]
    relations += [relation for lost in draft.lost for relation in lost.relations]
    draft.lost = [lost_row(draft.origin, "; ".join(dict.fromkeys(details)), relations)]


def _add_unrelated(draft: Draft, locator: "_Locator") -> None:
    """The entities of unrelated pairs. No triple needs them, so a string need not be found."""
    listed = set(draft.mentions) if draft.unrelated else set()
    for link in draft.unrelated:
        for mention in (link.subject, link.object):
            if mention.span or mention.stray:
                draft.mentions += (
                    [] if mention in listed else [replace(mention, origin=link.origin)]
                )
            elif not (fault := locator.add([mention])):
                draft.mentions.append(mention)
            elif _string(mention):
                draft.lose(Cause.UNPLACED, fault[mention], at=link.origin)


def _survives(draft: Draft, faults: dict[Mention, RowError]) -> bool:
    """Take out what the faults of some mentions cost, and say if that leaves a text to keep.

    A fault costs its row, where it has one. Else a stray mention costs itself and its triples,
    and any other fault the whole text, which may not be the one that was annotated.
    """
    users = [(mention, mention.origin) for mention in draft.mentions]
    users += [(m, link.origin) for link in draft.links for m in (link.subject, link.object)]
    loose = [faults[mention] for mention, row in users if mention in faults and row is None]
    if not all(isinstance(fault, StrayError) for fault in loose):
        _refuse(draft, map(str, loose))
        return False
    rows: dict[str | None, dict[str, None]] = {}
    for mention, row in users:
        if row and mention in faults:
            rows.setdefault(row, {})[str(faults[mention])] = None
    # The relations that go with each row, and with each stray mention.
    gone: dict[str | None, list[str]] = {key: [] for key in (*rows, *map(str, loose))}
    links, draft.links = draft.links, []
    for link in links:
        fault = faults.get(link.subject) or faults.get(link.object)
        if fault or link.origin in rows:
            gone[link.origin or str(fault)].append(link.relation)
        else:
            draft.links.append(link)
    for key, relations in gone.items():
        detail, origin = ("; ".join(rows[key]), key) if key in rows else (key, None)
        draft.lose(Cause.MALFORMED, detail, relations, origin)
    draft.mentions = [m for m in draft.mentions if m not in faults and m.origin not in rows]
    # With every annotation gone, the text would pass for a negative example.
    return bool(draft.links or draft.mentions or not (rows or links))


class _Locator:
    """Where each mention of one text may be: its offsets, or the best spans of its string."""

    def __init__(self, text: str) -> None:
        self.text, self._finder = text, Finder(text)
        # Each mention's own span, and then its alternatives.
        self.given: dict[Mention, list[Span]] = {}
        self.found: dict[str, Found] = {}
        # How a mention's place differs from what its row says.
        self.notes: dict[Mention, list[str]] = {}

    def add(self, mentions: list[Mention]) -> dict[Mention, RowError]:
        """Place the mentions, and return the fault of each that has no place."""
        faults: dict[Mention, RowError] = {}
        for mention in mentions:
            try:
                if mention.stray:
                    raise StrayError(mention.stray)
                if mention.span is None:
                    self._find(mention)
                elif mention not in self.given:
                    self._check(mention, mention.span)
            except RowError as error:
                faults[mention] = error
        return faults

    def _check(self, mention: Mention, given: Span) -> None:
        spans = [span := checked_span(self.text, mention, given)]
        for other in mention.alternatives:
            # The other mentions of a cluster may call it something else.
            named = mention if mention.entity is None else replace(mention, text=None)
            spans.append(checked_span(self.text, named, other))
        self.given[mention] = spans
        folded = mention.text is not None and _string(mention) != self.text[span[0] : span[1]]
        if folded or span != given:
            self.notes[mention] = [Cause.FOLDED] * folded + [Cause.TRIMMED] * (span != given)

    def _find(self, mention: Mention) -> None:
        if not (string := _string(mention)):
            raise RowError(f"{mention.field} is {'missing' if mention.text is None else 'empty'}")
        if string not in self.found:
            self.found[string] = self._finder.find(string)
        spans, folded, whole = self.found[string]
        if not spans:
            raise RowError(f"{mention.field}: {show(string)} is not in the text")
        if len(spans) > limits.MAX_CANDIDATES:
            raise RowError(
                f"{mention.field}: {show(string)} occurs {len(spans):,} times, "
                f"over the limit of {limits.MAX_CANDIDATES}; give its offsets"
            )
        if folded or not whole:
            self.notes[mention] = [Cause.FOLDED] * folded + [Cause.PART_OF_WORD] * (not whole)

    def narrow(self, listed: list[Mention]) -> dict[str, list[Span]]:
        """The spans of each string, preferring listed entities and then free ones."""
        best = {string: found.candidate_spans for string, found in self.found.items()}
        if several := [(string, spans) for string, spans in best.items() if spans[1:]]:
            marked = {span for mention in listed for span in self.given.get(mention, ())}
            inside = nested(chain(*self.given.values(), *best.values()))
            for string, spans in several:
                free = [span for span in spans if span not in inside]
                best[string] = [span for span in spans if span in marked] or free or spans
        return best


def _string(mention: Mention) -> str:
    return (mention.text or "").strip()


def _build(draft: Draft, locator: _Locator) -> tuple[tuple[Triple, ...], tuple[Entity, ...]]:
    listed, links, best = draft.mentions, draft.links, locator.narrow(draft.mentions)

    def candidates(mention: Mention) -> list[Span]:
        return best[_string(mention)] if mention.span is None else locator.given[mention][:1]

    closest: dict[tuple[object, object], tuple[Span, Span]] = {}
    arguments: list[tuple[Mention, Span]] = []
    for link in links:
        key = link.subject.span or link.subject.text, link.object.span or link.object.text
        if key not in closest:
            closest[key] = closest_pair(candidates(link.subject), candidates(link.object))
        arguments += (link.subject, closest[key][0]), (link.object, closest[key][1])

    # A mention that has no type, or no entity id, takes that of another at the same place.
    types: dict[Span, str] = {}
    clusters: dict[Span, str] = {}
    for mention, span in [(m, span) for m in listed for span in candidates(m)] + arguments:
        if mention.type is not None:
            types.setdefault(span, mention.type)
        if mention.entity is not None:
            clusters.setdefault(span, mention.entity)

    entities: dict[tuple[Span, str | None, str | None], Entity] = {}

    def entity(mention: Mention, span: Span) -> Entity:
        key = span, mention.type or types.get(span), mention.entity or clusters.get(span)
        if key not in entities:
            spans = locator.given[mention] if mention.span else candidates(mention)
            others = tuple(other for other in spans if other != span) if spans[1:] else ()
            entities[key] = Entity(locator.text[span[0] : span[1]], *span, key[1], others, key[2])
        return entities[key]

    # Offsets go first, so that a mention that was given them never gains alternatives.
    for mention in filter(locator.given.__contains__, listed + draft.arguments):
        entity(mention, locator.given[mention][0])
    # A listed string stands where a triple has put it, or else at its first place.
    used = {span for _, span in arguments}
    for mention in [mention for mention in listed if mention.span is None]:
        entity(mention, min(candidates(mention), key=lambda span: span not in used))
    if locator.notes:
        for mention in {id(mention): mention for mention in listed + draft.arguments}.values():
            draft.notes += locator.notes.get(mention, ())

    triples: dict[tuple[int, str, int], Triple] = {}
    for link, first, second in zip(links, arguments[::2], arguments[1::2], strict=True):
        subject, object_ = entity(*first), entity(*second)
        known = triples.get(same := (id(subject), link.relation, id(object_)))
        if known is None or (link.score or 0) > (known.score or 0):
            triples[same] = Triple(subject, link.relation, object_, link.score)
    draft.notes += [Cause.DUPLICATE] * (len(links) - len(triples))
    kept = [end for triple in triples.values() for end in (triple.subject, triple.object)]
    draft.notes += [Cause.AMBIGUOUS for end in kept if end.alternatives and end.entity is None]
    in_order = sorted(entities.values(), key=attrgetter("start", "end"))
    return tuple(triples.values()), tuple(in_order)
