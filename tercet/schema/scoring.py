"""From the models' evidence to one score, and to the triples of a sentence that fit together."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence

from tercet.schema.candidates import Candidate
from tercet.schema.mentions import Mention

# Rounded weights of a logistic regression on the dev data of four schemas at once (CoNLL04, FIRE,
# CDR and business news), so a score of 0.5 means about even odds on text like theirs.
ENTAILMENT, BIAS = 0.5, -1.1
# For each name between the two, up to three, and for the logarithm of the words between them.
BETWEEN, DISTANCE = -0.6, -0.25
# For a pronoun or the like, whose name is a guess, and seldom in a sentence that states a fact.
ANAPHOR = -0.5
# For the log-probability of each type, and for the entailment model's doubt of one.
TYPE, DOUBT = 0.55, 0.4
# For how far a candidate trails the same triple reversed, the same relation and object with
# another subject, and the same with another object. A pair's other relations are no rivals, since
# a founder often leads the firm too.
CONTESTS = (1.2, 0.7, 0.4)
# A candidate's types are checked only if it could otherwise reach this score.
LOWEST_SCORE = 0.05


def score(rivals: Sequence[Candidate]) -> None:
    """Set the score of each candidate of one sentence."""
    best: dict[Hashable, float] = defaultdict(lambda: -math.inf)
    for candidate in rivals:
        for contest in _contests(candidate):
            best[contest] = max(best[contest], candidate.entailment)
    for c in rivals:
        odds = BIAS + ENTAILMENT * c.entailment + BETWEEN * min(c.between, 3) + DOUBT * c.doubt
        odds += TYPE * (c.subject.types[c.types[0]] + c.object.types[c.types[1]])
        odds += DISTANCE * math.log1p(c.distance)
        odds += ANAPHOR * bool(c.subject.antecedent or c.object.antecedent)
        for weight, contest in zip(CONTESTS, _contests(c), strict=True):
            odds += weight * (c.entailment - best[contest])
        c.score = (1 + math.tanh(odds / 2)) / 2


def _contests(candidate: Candidate) -> Collection[Hashable]:
    subject, relation, object_ = candidate.subject.text, candidate.relation, candidate.object.text
    pair = frozenset((subject, object_))
    return (relation, pair), (None, relation, object_), (subject, relation, None)


def consistent(rivals: Sequence[Candidate]) -> Iterator[Candidate]:
    """Best first: each fact once, and each mention with one type."""
    types: dict[Mention, str | None] = {}
    facts = set()
    for c in sorted(rivals, key=lambda candidate: -candidate.score):
        fact = c.subject.text, c.relation, c.object.text
        typed = dict(zip((c.subject, c.object), c.types, strict=True))
        agrees = all(types.get(mention, type_) == type_ for mention, type_ in typed.items())
        if c.score >= LOWEST_SCORE and agrees and fact not in facts:
            facts.add(fact)
            types |= typed
            yield c
