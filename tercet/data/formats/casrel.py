"""CasRel: `text`, and a `triple_list` of [subject, relation, object] strings."""

from collections.abc import Iterator

from tercet.data import fields
from tercet.data.draft import Draft
from tercet.data.fields import Row


def read(row: Row, origin: str) -> Iterator[Draft]:
    yield Draft(
        origin,
        fields.as_string(row.get("text"), "text"),
        [fields.bare_link(triple, field) for field, triple in fields.entries(row, "triple_list")],
        id=fields.optional_id(row.get("id")),
    )
