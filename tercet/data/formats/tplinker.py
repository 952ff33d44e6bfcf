"""TPLinker: `text`, `relation_list` and `entity_list`, with or without character spans."""

from collections.abc import Iterator

from tercet.data import fields
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Link, Mention
from tercet.data.fields import Row


def read(row: Row, origin: str) -> Iterator[Draft]:
    draft = Draft(origin, fields.as_string(row.get("text"), "text"))
    draft.id = fields.optional_id(row.get("id"))
    for field, triple in fields.objects(row, "relation_list"):
        subject = _mention(triple, field, "subject", "subj_char_span")
        object_ = _mention(triple, field, "object", "obj_char_span")
        relation = fields.as_label(triple.get("predicate"), f"{field}.predicate")
        draft.links.append(Link(subject, relation, object_))
    for field, entity in fields.objects(row, "entity_list", optional=True):
        type_ = fields.optional_label(entity.get("type"), f"{field}.type")
        # DEFAULT is what TPLinker writes for data without entity types.
        mention = _mention(
            entity, field, "text", "char_span", None if type_ == "DEFAULT" else type_
        )
        # Published files give entities each other's spans, while their triples' spans are right.
        if mention.span and draft.text[slice(*mention.span)] != mention.text:
            draft.notes.append(Cause.WRONG_OFFSETS)
            mention = Mention(mention.field, mention.text, type=mention.type)
        draft.mentions.append(mention)
    yield draft


def _mention(row: Row, field: str, name: str, offsets: str, type_: str | None = None) -> Mention:
    span = None if row.get(offsets) is None else fields.as_span(row[offsets], f"{field}.{offsets}")
    return Mention(
        f"{field}.{name}", fields.as_string(row.get(name), f"{field}.{name}"), span, type_
    )
