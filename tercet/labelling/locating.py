"""From a language model's answer to triples with offsets, and a count of what had no place."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

import msgspec

from tercet.core.document import Record
from tercet.data.draft import Draft, Link, Mention
from tercet.data.limits import MAX_CANDIDATES
from tercet.data.mentions import Finder
from tercet.data.resolve import resolve
from tercet.schema.schema import Schema


class Dropped(StrEnum):
    NOT_FOUND = "with an argument that is not in the text"
    OUTSIDE_SCHEMA = "with a relation or type that the schema does not allow"
    REFLEXIVE = "from a name to itself"


class Labels(NamedTuple):
    """Every string in it comes from the text or the schema, and none from the server."""

    entities: list[Record]
    triples: list[Record]
    dropped: dict[str, int]


class _Claim(msgspec.Struct, frozen=True):
    subject: str
    relation: str
    object: str
    subject_type: str | None = None
    object_type: str | None = None


class _Answer(msgspec.Struct):
    triples: list[_Claim]


def locate(schema: Schema, text: str, answer: str) -> Labels:
    """Raises `ValueError` for an answer that is not in the form that was asked for."""
    # A server that does not enforce the form may leave thoughts and a fence around the JSON.
    bare = answer if answer.lstrip().startswith("{") else answer.split("</think>", 1)[-1]
    bare = bare.strip().strip("`").removeprefix("json")
    try:
        claims = msgspec.json.decode(bare, type=_Answer).triples
    except (msgspec.DecodeError, RecursionError):
        raise ValueError("the answer is not JSON of the form that was asked for") from None
    finder = Finder(text)
    outcomes = [_link(schema, finder, claim) for claim in dict.fromkeys(claims)]
    links = [outcome for outcome in outcomes if isinstance(outcome, Link)]
    # The reader of annotated data chooses among a string's spans, here as there.
    if (document := resolve(Draft("", text, links))) is None:
        raise ValueError("the answer has more triples than a text may have")
    record = document.to_record()
    dropped = Counter(outcome.value for outcome in outcomes if isinstance(outcome, Dropped))
    return Labels(record["entities"], record["triples"], dict(dropped))


def _link(schema: Schema, finder: Finder, claim: _Claim) -> Link | Dropped:
    if claim.relation not in schema.relations:
        return Dropped.OUTSIDE_SCHEMA
    mentions, spans = [], []
    said = (claim.subject.strip(), claim.subject_type), (claim.object.strip(), claim.object_type)
    for (name, type_), allowed in zip(said, schema.relations[claim.relation].types, strict=True):
        if len(allowed) < 2:
            type_ = allowed[0] if allowed else None
        elif type_ not in allowed:
            return Dropped.OUTSIDE_SCHEMA
        found = finder.find(name)
        if not found.whole or len(found.candidate_spans) > MAX_CANDIDATES:
            return Dropped.NOT_FOUND
        mentions.append(Mention("an argument", name, type=type_))
        spans.append(found.candidate_spans)
    if spans[0] == spans[1] and len(spans[0]) == 1:
        return Dropped.REFLEXIVE
    return Link(mentions[0], claim.relation, mentions[1])
