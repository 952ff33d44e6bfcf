"""Denials, plans and rumours, made by rule from English sentences that state a fact.

A model that has seen none takes them all for facts. The verb between a fact's names is reworded,
and the fact is taken off the labels. The same wordings also go beside facts, which then stay.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tercet.training.examples.passage import Passage
from tercet.training.examples.verbs import Verb, read_verb


class Mood(NamedTuple):
    # Words by which to tell that the data's own facts are of this mood.
    cue: re.Pattern[str]
    # Each takes the place of a verb.
    wordings: Sequence[str]
    # What goes before a sentence, and before its final stop.
    frames: Sequence[tuple[str, str]]


def _mood(cue: str, wordings: str, *frames: tuple[str, str]) -> Mood:
    return Mood(re.compile(rf"\b(?:{cue})\b"), re.split(r",\s+", wordings), frames)


DENIAL = _mood(
    r"not|no|non|never|n?'t|den(?:y|ie[sd]|ial)|refus\w+|fail\w*|reject\w*|neg(?:ative|ated)?",
    """{aux} not {rest}, {aux} not {rest}, {aux} not {rest}, {aux}n't {rest}, {aux}n't {rest},
    {never}, {never}, will not {base}, won't {base}, cannot {base}, refused to {base},
    declined to {base}, failed to {base}, decided not to {base}, has no plans to {base},
    denied {ing}, denies {ing}, ruled out {ing}, has denied that it {finite},
    dropped its plan to {base}, abandoned an attempt to {base}, rejected an offer to {base},
    was blocked from {ing}, was wrongly said to {base}""",
    ("It is not true that ", ""),
    ("There is no evidence that ", ""),
    ("A spokesman denied that ", ""),
    ("Reports that ", " are false"),
    ("The claim that ", " proved to be wrong"),
    ("Nobody believes that ", ""),
)
PLAN = _mood(
    r"will|would|plan(?:s|ned|ning)?|inten[dt]\w*|hop(?:es?|ing)|wants?|aims?|propos\w+|bids?"
    r"|talks|agree[sd]?|consider\w*|expect\w*|seek\w*|future|pending|(?:set|due) to|^to",
    """plans to {base}, hopes to {base}, wants to {base}, intends to {base}, aims to {base},
    is in talks to {base}, is seeking to {base}, is trying to {base}, offered to {base},
    is expected to {base}, is considering {ing}, is looking at {ing}, has proposed {ing},
    applied to {base}, would {base}, should {base}, dreams of {ing}, was urged to {base}""",
)
RUMOUR = _mood(
    r"may|might|could|rumou?r\w*|alleg\w+|reportedly|possibl[ey]|potential\w*|suspect\w*|whether",
    """may {base}, might {base}, could {base}, could soon {base}, is rumoured to {base},
    is rumored to {base}, is likely to {base}, is unlikely to {base}""",
    ("Rumour has it that ", ""),
    ("There is speculation that ", ""),
    ("It is unclear whether ", ""),
    ("Analysts wonder if ", ""),
    ("If ", ", much will change"),
)
# These change a sentence as much, and leave it true.
TRUE_FRAMES = (
    *(("It is true that ", ""), ("A spokesman confirmed that ", ""), ("Reports show that ", "")),
    *(("Despite the doubts, ", ""), ("Although few expected it, ", ""), ("As planned, ", "")),
    *(("It is no secret that ", ""), ("", ", a spokesman said"), ("", ", with no delay")),
)
OTHER_DEEDS = (
    *("comment", "give details", "name a date", "sell shares", "make a statement", "cut jobs"),
    *("leave", "take questions", "raise prices", "expand abroad", "pay more", "speak in public"),
)
# The chance that a frame is used where it can be.
FRAME = 0.25
# A relation is of a mood if its name has a cue, or if this share of its facts do, and several.
CUED_SHARE = 0.1

_WORDS = re.compile(r"(?<=\s)([a-z]+)(?= (\w*))")
# What stands between a verb and its subject, or ends what does.
_SUBJECT = re.compile(r"\s*|.*\b(?:it|he|she|they|who|which|that|and|also)\s+", re.DOTALL)
_ASIDE = re.compile(r"\s*,.{3,},\s+", re.DOTALL)
# From a verb to the name that it governs. A possessive's fact outlives a denial: "his wife Ann".
_TO_OBJECT = re.compile(r"(?!.*\b(?:and|but|that|who|which|his|her|their|said)\b)(?: [\w-]+){0,6} ")
_CLOSED_ASIDE = re.compile(r" ?, ")
_LIST = re.compile(r"\s*(?:,\s*)?(?:and\s+)?")


class Predicate(NamedTuple):
    start: int
    verb: Verb
    # The facts that it states.
    facts: frozenset[int]
    # Whether it is the only clause of its sentence, but for asides.
    is_main: bool


class Denier:
    def __init__(
        self, passages: Sequence[Passage], relations: Sequence[str], is_word: Callable[[str], bool]
    ) -> None:
        self._is_word = is_word
        # `plans_to_buy` holds between two firms, so no plan between two firms is taught as empty.
        self._labelled = [
            (mood, _labelled_types(mood, passages, relations)) for mood in (DENIAL, PLAN, RUMOUR)
        ]

    def can_reword(self, passage: Passage) -> bool:
        return any(self._moods(passage, found) for found in self._predicates(passage))

    def denied(self, passage: Passage, chance: random.Random) -> Passage | None:
        """Reworded so that it no longer states one of its facts."""
        found = [each for each in self._predicates(passage) if self._moods(passage, each)]
        if not found:
            return None
        predicate = chance.choice(found)
        moods = self._moods(passage, predicate)
        mood = chance.choice([*moods, moods[0]])  # Denials have the most wordings.
        start, verb, denied = predicate.start, predicate.verb, passage.without(predicate.facts)
        if predicate.is_main and mood.frames and chance.random() < FRAME:
            return _framed(denied, *chance.choice(mood.frames))
        wording = _reworded(verb, chance.choice(mood.wordings))
        return denied.edited([(start, start + len(verb.finite), wording)])

    def beside(self, passage: Passage, chance: random.Random) -> Passage:
        """With all its facts, and a denial, plan or rumour of something else."""
        base, _, rest = chance.choice(OTHER_DEEDS).partition(" ")
        wording = chance.choice(chance.choice((DENIAL, DENIAL, PLAN, RUMOUR)).wordings)
        verb = Verb(f"would {base}", base, chance.choice(("did", "does", "would")), base)
        deed = f"{_reworded(verb, wording)} {rest}".rstrip()
        text, form = passage.text, chance.random()
        main = next((found for found in self._predicates(passage) if found.is_main), None)
        if main and form < 0.25:
            return _framed(passage, *chance.choice(TRUE_FRAMES))
        if main and form < 0.7 and not text[: main.start].rstrip().endswith(","):
            aside = (main.start - 1, main.start, f", {chance.choice(('who', 'which'))} ")
            return _framed(passage.edited([aside]), "", f", {deed}")
        # "A, of B, said ..." becomes "A, of B, did not comment and said ...", or ends there.
        names = [passage.spans[index] for row in passage.triples for index in row[:2]]
        (first, _), last = min(names), max(end for _, end in names)
        if form < 0.7 and "," in text[first:last] and (closed := _CLOSED_ASIDE.match(text, last)):
            end, is_free = closed.end(), all(b <= last for _, b in passage.spans)
            edit = (end, len(text), f"{deed}.") if is_free else (end, end, f"{deed} and ")
            return passage.edited([edit])
        return _framed(passage, "", f"{chance.choice((', but', ' but', ' and'))} {deed}")

    def _moods(self, passage: Passage, predicate: Predicate) -> list[Mood]:
        pairs = {_types(passage, row) for row in passage.triples if row[3] in predicate.facts}
        return [mood for mood, labelled in self._labelled if pairs.isdisjoint(labelled)]

    def _predicates(self, passage: Passage) -> Iterator[Predicate]:
        """Only those of which it is clear what a denial takes away."""
        text, spans = passage.text, passage.spans
        for word in _WORDS.finditer(text):
            start = word.start()
            across = [
                r for r in passage.triples if (spans[r[0]][0] < start) != (spans[r[1]][0] < start)
            ]
            if not across or any(a <= start < b for a, b in spans):
                continue
            if not (verb := read_verb(word[1], word[2], self._is_word)):
                continue
            end = start + len(verb.finite)
            subject = max(min(spans[r[0]], spans[r[1]]) for r in across)
            objects = sorted({max(spans[r[0]], spans[r[1]]) for r in across})
            before = text[subject[1] : start]
            is_next = bool(_ASIDE.fullmatch(before)) or before.isspace()
            # "A, bought by B" has a participle, which a form of "be" or "have" never is.
            is_finite = verb.rest != verb.base or (
                word[2] != "by" and (is_next or _SUBJECT.fullmatch(before))
            )
            gaps = (text[a[1] : b[0]] for a, b in pairwise(objects))
            if (
                is_finite
                and _TO_OBJECT.fullmatch(text[end : objects[0][0]])
                and all(map(_LIST.fullmatch, gaps))
                and not re.match(r" ?['’]s\b", text[objects[-1][1] :])
            ):
                facts = frozenset(row[3] for row in across)
                is_alone = not re.search(r"\b(?:and|but|while)\b|[;.] \w", text[objects[-1][1] :])
                is_main = is_next and is_alone and text[: subject[0]] in ("", "The ")
                yield Predicate(start, verb, facts, is_main)


def _types(passage: Passage, row: Sequence[int]) -> frozenset[int]:
    return frozenset((passage.types[row[0]], passage.types[row[1]]))


def _labelled_types(
    mood: Mood, passages: Sequence[Passage], relations: Sequence[str]
) -> set[frozenset[int]]:
    """The pairs of entity types between which the data labels this mood as a fact."""
    rows = [(passage, row) for passage in passages for row in passage.triples]
    cued: Counter[int] = Counter()
    for passage, row in rows:
        first, second = sorted((passage.spans[row[0]], passage.spans[row[1]]))
        clause = passage.text[first[1] : second[0]].rpartition(",")[2]
        cued[row[2]] += bool(mood.cue.search(" ".join(["", *clause.split()[-6:]])))
    counts = Counter(row[2] for _, row in rows)
    words = [" ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower() for name in relations]
    labelled = {
        relation
        for relation, count in counts.items()
        if mood.cue.search(words[relation]) or cued[relation] >= max(CUED_SHARE * count, 2)
    }
    return {_types(passage, row) for passage, row in rows if row[2] in labelled}


def _reworded(verb: Verb, wording: str) -> str:
    is_simple = verb.rest == verb.base
    never = f"never {verb.finite}" if is_simple else f"{verb.auxiliary} never {verb.rest}"
    forms = {"aux": verb.auxiliary, "ing": verb.gerund, "never": never, **verb._asdict()}
    return wording.format(**forms).rstrip()


def _framed(passage: Passage, opening: str, ending: str) -> Passage:
    end = max([len(passage.text.rstrip(" .")), *(span[1] for span in passage.spans)])
    return passage.edited([(0, 0, opening), (end, end, ending)])
