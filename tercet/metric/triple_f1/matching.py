"""Which predictions are right. Every figure that Tercet reports starts from `match`."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, NamedTuple, get_args

from .facts import Fact, Facts, Mention, Span, read_facts

Mode = Literal["exact", "boundaries", "strict", "first-word", "last-word"]
MODES: tuple[str, ...] = get_args(Mode)


def _span(mention: Mention) -> Span:
    if mention.span is None:
        raise ValueError(
            f"{mention.text!r} has no start and end, which this mode compares; "
            "give offsets, or use the mode 'exact'"
        )
    return mention.span


# What two arguments must share to agree.
_KEYS: dict[str, Callable[[Mention], Hashable]] = {
    "exact": lambda mention: mention.text,
    "boundaries": _span,
    "strict": lambda mention: (_span(mention), mention.type),
    "first-word": lambda mention: tuple(mention.text.split()[:1]),
    "last-word": lambda mention: tuple(mention.text.split()[-1:]),
}


class Match(NamedTuple):
    """The distinct facts of one text. `right` and `spurious` are predicted, `missed` are gold."""

    right: list[Fact]
    spurious: list[Fact]
    missed: list[Fact]


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"unknown mode {mode!r}; choose from {', '.join(MODES)}")


def agree(predicted: Mention, gold: Mention, mode: str) -> bool:
    key = _KEYS[mode]
    places = (gold.span, *gold.alternatives)
    return any(key(predicted) == key(gold._replace(span=place)) for place in places)


def match(predicted: Iterable[Fact], gold: Iterable[Fact], mode: str) -> Match:
    """Compare the facts of one text. Predictions of the same fact count once, at the best score."""

    def key(fact: Fact) -> Hashable:
        return fact.relation, *map(_KEYS[mode], fact.arguments)

    wanted: dict[Hashable, Fact] = {}
    movable: dict[str, list[Fact]] = {}
    for fact in gold:
        wanted.setdefault(key(fact), fact)
        if mode in ("boundaries", "strict") and any(m.alternatives for m in fact.arguments):
            movable.setdefault(fact.relation, []).append(fact)

    def identity(fact: Fact) -> Hashable:
        if key(fact) not in wanted:
            for other in movable.get(fact.relation, ()):
                pairs = zip(fact.arguments, other.arguments, strict=True)
                if all(agree(ours, theirs, mode) for ours, theirs in pairs):
                    return key(other)
        return key(fact)

    found: dict[Hashable, Fact] = {}
    for fact in sorted(predicted, key=lambda fact: -fact.score):
        found.setdefault(identity(fact), fact)
    return Match(
        right=[fact for name, fact in found.items() if name in wanted],
        spurious=[fact for name, fact in found.items() if name not in wanted],
        missed=[fact for name, fact in wanted.items() if name not in found],
    )


def read_pairs(predictions: Iterable[Any], references: Iterable[Any]) -> list[tuple[Facts, Facts]]:
    predicted = [read_facts(item, f"predictions[{i}]") for i, item in enumerate(predictions)]
    gold = [read_facts(item, f"references[{i}]") for i, item in enumerate(references)]
    if len(predicted) != len(gold):
        raise ValueError(
            f"got {len(predicted)} predictions and {len(gold)} references; "
            "each needs one item per text"
        )
    return list(zip(predicted, gold, strict=True))


def match_triples(predictions: Iterable[Any], references: Iterable[Any], mode: str) -> list[Match]:
    """One `Match` per text."""
    check_mode(mode)
    pairs = read_pairs(predictions, references)
    return [match(predicted.triples, gold.triples, mode) for predicted, gold in pairs]
