"""The largest annotated text that is read. FinRED's and DocRED's are over ten times smaller."""

MAX_CHARACTERS = 200_000
MAX_TRIPLES = 10_000
MAX_ENTITIES = 20_000
# Equally good spans for one bare string. Each mention of it carries all of them.
MAX_CANDIDATES = 500
# Of a kept field. Whatever writes or pickles it recurses.
MAX_DEPTH = 64


def excess(characters: int, triples: int, entities: int) -> str | None:
    """Which limit a text of this size passes."""
    for count, limit, what in (
        (characters, MAX_CHARACTERS, "characters"),
        (triples, MAX_TRIPLES, "triples"),
        (entities, MAX_ENTITIES, "entities"),
    ):
        if count > limit:
            return f"the text has {count:,} {what}, over the limit of {limit:,}; split it"
    return None
