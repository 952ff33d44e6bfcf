"""DuIE 1.0 and 2.0: `text`, and a `spo_list` of typed strings."""

from collections.abc import Iterator, Mapping

from tercet.data import fields
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Link
from tercet.data.fields import Row


def read(row: Row, origin: str) -> Iterator[Draft]:
    draft = Draft(origin, fields.as_string(row.get("text"), "text"))
    draft.id = fields.optional_id(row.get("id"))
    for field, triple in fields.entries(row, "spo_list"):
        if isinstance(triple, Mapping):
            draft.links.append(_link(draft, triple, field))
        else:
            draft.links.append(fields.bare_link(triple, field))
    yield draft


def _link(draft: Draft, triple: Row, field: str) -> Link:
    object_, object_type = triple.get("object"), triple.get("object_type")
    # In 2.0 an object has slots: "@value" is the object, and others such as "onDate" qualify it.
    if isinstance(object_, Mapping):
        for slot, value in object_.items():
            if slot != "@value" and value is not None:
                draft.lose(Cause.EXTRA_SLOT, f"{field}.object.{slot}: {fields.show(value)}")
        object_ = object_.get("@value")
    if isinstance(object_type, Mapping):
        object_type = object_type.get("@value")
    subject_type = fields.optional_label(triple.get("subject_type"), f"{field}.subject_type")
    object_type = fields.optional_label(object_type, f"{field}.object_type")
    return Link(
        fields.bare(triple.get("subject"), f"{field}.subject", subject_type),
        fields.as_label(triple.get("predicate"), f"{field}.predicate"),
        fields.bare(object_, f"{field}.object", object_type),
    )
