"""Documents in the formats of annotation tools. Each is read back by its reader in `formats`."""

from tercet.core.document import Document, Entity
from tercet.data.fields import UNTYPED


def numbered(document: Document) -> tuple[list[tuple[Entity, str]], list[tuple[int, str, int]]]:
    """As tools see it: each entity with its label, and arrows between their numbers, from 1."""
    spans = {(e.start, e.end, e.type): e for e in (*document.entities, *document.arguments)}
    numbers = {key: number for number, key in enumerate(spans, 1)}

    def number(entity: Entity) -> int:
        return numbers[entity.start, entity.end, entity.type]

    arrows = [(number(t.subject), t.relation, number(t.object)) for t in document.triples]
    return [(e, e.type or UNTYPED) for e in spans.values()], list(dict.fromkeys(arrows))
