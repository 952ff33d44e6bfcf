"""The triples that a sentence might state."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product

from tercet.schema.anaphora import POSSESSIVES
from tercet.schema.mentions import Mention
from tercet.schema.schema import Schema

# Pairs with more mentions between them are not tried, which keeps a long list of names linear.
MOST_BETWEEN = 12

_WORD = re.compile(r"\w+")
_LISTING = re.compile(r"\W*+(?:(?:and|or)\b\W*+)?")


@dataclass(eq=False)
class Candidate:
    # The sentence, with a name in place of any pronoun among the two.
    premise: str
    subject: Mention
    relation: str
    object: Mention
    types: tuple[str | None, str | None]
    # How many other names, or lists of them, stand between the two.
    between: int
    # How many words do.
    distance: int
    # The log-odds that the sentence entails the relation's best wording.
    entailment: float = 0.0
    # How far the entailment model doubts the worse of the two types: log-odds of 0 or less.
    doubt: float = 0.0
    score: float = 0.0


def candidates(schema: Schema, sentence: str, mentions: Sequence[Mention]) -> Iterator[Candidate]:
    """Each ordered pair of mentions, with each relation that fits their types."""
    breaks = (
        bool(b.label) and not _LISTING.fullmatch(sentence, a.span[1], max(a.span[1], b.span[0]))
        for a, b in pairwise(mentions)
    )
    lists = list(accumulate(breaks, initial=0))
    for i, first in enumerate(mentions):
        for j, second in enumerate(mentions[i + 1 : i + 2 + MOST_BETWEEN], i + 1):
            if first.span[1] > second.span[0] or first.text.casefold() == second.text.casefold():
                continue
            premise = _with_name(_with_name(sentence, second), first)
            between = max(lists[j] - lists[i] - bool(second.label), 0)
            distance = len(_WORD.findall(sentence, first.span[1], second.span[0]))
            for (subject, object_), (name, relation) in product(
                ((first, second), (second, first)), schema.relations.items()
            ):
                subject_types, object_types = relation.types
                for types in product(_fit(subject, subject_types), _fit(object_, object_types)):
                    yield Candidate(premise, subject, name, object_, types, between, distance)


def _fit(mention: Mention, wanted: list[str]) -> list[str | None]:
    return [type_ for type_ in mention.types if type_ is None or type_ in wanted]


def _with_name(sentence: str, mention: Mention) -> str:
    if mention.antecedent is None:
        return sentence
    start, end = mention.span
    possessive = "'s" * (sentence[start:end].lower() in POSSESSIVES)
    return f"{sentence[:start]}{mention.text}{possessive}{sentence[end:]}"
