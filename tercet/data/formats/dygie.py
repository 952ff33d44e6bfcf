"""DyGIE: a document's `sentences`, `ner` and `relations`. Each sentence becomes one text.

Tokens are numbered through the whole document, and ends are inclusive.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from tercet.data import fields
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Item, Link, Mention, RowError
from tercet.data.fields import Row
from tercet.data.offsets import Tokens


def read(row: Row, origin: str) -> Iterator[Item]:
    sentences = [Tokens(tokens, field) for field, tokens in fields.entries(row, "sentences")]
    starts = list(accumulate(map(len, sentences), initial=0))
    key = fields.optional_id(row.get("doc_key"), "doc_key")
    drafts = [
        Draft(f"{origin}, sentence {n}", tokens.text, id=None if key is None else f"{key}#{n}")
        for n, tokens in enumerate(sentences, 1)
    ]

    def place(ends: list[Any], field: str, type_: str | None = None) -> tuple[int, Mention | None]:
        """The sentence that a span starts in, and its mention if it ends there too."""
        first, last = fields.as_span(ends, field)
        if not 0 <= first <= last < starts[-1]:
            raise RowError(f"{field}: {first} to {last} is not a span of the {starts[-1]} tokens")
        index = bisect_right(starts, first) - 1
        if last >= starts[index + 1]:
            return index, None
        span = sentences[index].span(first - starts[index], last + 1 - starts[index], field)
        return index, Mention(field, span=span, type=type_)

    for field, entity in _flat(row, "ner", optional=True):
        _require(entity, 3, field, "[start, end, type]")
        index, mention = place(entity[:2], field, fields.optional_label(entity[2], f"{field}[2]"))
        if mention is None:
            drafts[index].lose(Cause.CROSS_SENTENCE, f"the entity {field}")
        else:
            drafts[index].mentions.append(mention)

    for field, pair in _flat(row, "relations"):
        _require(pair, 5, field, "[start, end, start, end, relation]")
        relation = fields.as_label(pair[4], f"{field}[4]")
        (index, subject), (other, object_) = place(pair[:2], field), place(pair[2:4], field)
        if subject is None or object_ is None or index != other:
            drafts[index].lose(Cause.CROSS_SENTENCE, f"{field} ({relation})", 1)
        else:
            drafts[index].links.append(Link(subject, relation, object_))

    for draft, (field, events) in zip(
        drafts, fields.entries(row, "events", optional=True), strict=False
    ):
        for number in range(len(fields.as_list(events, field))):
            draft.lose(Cause.EVENT, f"{field}[{number}]")
    yield from drafts
    yield from (Cause.COREFERENCE for _ in fields.entries(row, "clusters", optional=True))


def count(row: Row) -> int:
    try:
        return len(_flat(row, "relations"))
    except RowError:
        return 0


def _flat(row: Row, key: str, *, optional: bool = False) -> list[tuple[str, Any]]:
    """The items of a list that holds one list per sentence."""
    return [
        (f"{field}[{i}]", item)
        for field, items in fields.entries(row, key, optional=optional)
        for i, item in enumerate(fields.as_list(items, field))
    ]


def _require(value: object, length: int, field: str, shape: str) -> None:
    # DyGIE's own predictions add scores at the end.
    if not isinstance(value, list | tuple) or len(value) < length:
        raise fields.wrong(value, field, shape)
