"""The record: a text with its entities and triples, the same for gold and predictions.

These classes are its one declaration, which msgspec and pydantic can read as it stands. Saved
models carry a copy of this file, so it imports only the standard library.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import accumulate, pairwise
from typing import Any, Self

Span = tuple[int, int]
Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Entity:
    """A mention: `text` is always `document.text[start:end]`."""

    text: str
    start: int
    end: int
    type: str | None = None
    # Where a bare string occurs more than once: the other spans that it may equally mean.
    alternatives: tuple[Span, ...] = ()
    # Mentions with one value are one cluster, within their document.
    entity: str | None = None

    @property
    def candidate_spans(self) -> tuple[Span, ...]:
        return ((self.start, self.end), *self.alternatives)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        others = tuple((start, end) for start, end in record.get("alternatives") or ())
        text, start, end = record["text"], record["start"], record["end"]
        return cls(text, start, end, record.get("type"), others, record.get("entity"))

    def to_record(self) -> Record:
        record: Record = {"text": self.text, "start": self.start, "end": self.end}
        if self.type is not None:
            record["type"] = self.type
        if self.alternatives:
            record["alternatives"] = [list(place) for place in self.alternatives]
        if self.entity is not None:
            record["entity"] = self.entity
        return record


@dataclass(frozen=True, slots=True)
class Triple:
    """A relation from one mention to another. Only a prediction has a `score`."""

    subject: Entity
    relation: str
    object: Entity
    score: float | None = None

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        subject, object_ = (Entity.from_record(record[side]) for side in ("subject", "object"))
        return cls(subject, record["relation"], object_, record.get("score"))

    def to_record(self) -> Record:
        record: Record = {
            "subject": self.subject.to_record(),
            "relation": self.relation,
            "object": self.object.to_record(),
        }
        if self.score is not None:
            record["score"] = self.score
        return record


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its triples. In a notebook, it shows the text with its mentions marked.

    `entities` holds every known mention, the arguments of `triples` among them. Offsets index
    `text`, and ends are exclusive.
    """

    text: str
    triples: tuple[Triple, ...] = ()
    entities: tuple[Entity, ...] = ()
    id: str | int | None = None
    # Where it was read, such as "train.jsonl, line 12", for messages.
    origin: str = field(default="", compare=False)
    # What the source said of the text, such as its date or address.
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # For a text with pages, the character at which each one starts.
    page_starts: tuple[int, ...] = ()
    # Why the text could not be read or predicted.
    error: str | None = None

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_record`. To check and locate mentions, use `tercet.convert`."""
        triples = tuple(map(Triple.from_record, record.get("triples") or ()))
        listed = [*map(Entity.from_record, record.get("entities") or ())]
        listed += [entity for triple in triples for entity in (triple.subject, triple.object)]
        return cls(
            record["text"],
            triples,
            tuple(sorted(dict.fromkeys(listed), key=lambda entity: (entity.start, entity.end))),
            record.get("id"),
            fields=record.get("fields") or {},
            page_starts=tuple(record.get("page_starts") or ()),
            error=record.get("error"),
        )

    @property
    def arguments(self) -> list[Entity]:
        """The subject and object of each triple."""
        return [entity for triple in self.triples for entity in (triple.subject, triple.object)]

    def to_record(self) -> Record:
        """The document as a line of JSON Lines holds it."""
        record: Record = {} if self.id is None else {"id": self.id}
        record["text"] = self.text
        if self.fields:
            record["fields"] = dict(self.fields)
        if self.page_starts:
            record["page_starts"] = list(self.page_starts)
        record["entities"] = [entity.to_record() for entity in self.entities]
        record["triples"] = [triple.to_record() for triple in self.triples]
        if self.error is not None:
            record["error"] = self.error
        return record

    def _repr_html_(self) -> str:
        # Mentions may overlap, so the text is cut wherever their number changes.
        steps = dict.fromkeys((0, len(self.text)), 0)
        for entity in (*self.entities, *self.arguments):
            steps[entity.start] = steps.get(entity.start, 0) + 1
            steps[entity.end] = steps.get(entity.end, 0) - 1
        cuts = sorted(steps)
        pieces = (escape(self.text[start:end]) for start, end in pairwise(cuts))
        text = "".join(
            f"<mark>{piece}</mark>" if depth else piece
            for piece, depth in zip(pieces, accumulate(map(steps.__getitem__, cuts)), strict=False)
        )
        lines = [f"<li>{escape(self.error)}</li>"] if self.error else []
        for triple in self.triples:
            subject, object_ = (
                f"<b>{escape(entity.text)}</b> <small>{escape(entity.type or '')}</small>"
                for entity in (triple.subject, triple.object)
            )
            score = "" if triple.score is None else f" ({triple.score:.2f})"
            lines.append(f"<li>{subject} <i>{escape(triple.relation)}</i> {object_}{score}</li>")
        # The classes keep a notebook from reading "$5 to $6" as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f'<p dir="auto" style="white-space: pre-wrap">{text}</p><ul>{"".join(lines)}</ul></div>'
        )
