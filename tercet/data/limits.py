"""The largest annotated text that is read. FinRED's and DocRED's are over ten times smaller."""

MAX_CHARACTERS = 200_000
MAX_TRIPLES = 10_000
MAX_ENTITIES = 20_000
# Equally good places for one bare string. Each mention of it carries all of them.
MAX_PLACES = 500
