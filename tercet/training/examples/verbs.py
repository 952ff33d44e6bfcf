"""English finite verbs, found by rule, with the forms that other sentences need."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# The past tense, with the base form and, where it differs, the past participle.
_IRREGULAR = {
    "became": "become become", "began": "begin begun", "bought": "buy", "brought": "bring",
    "built": "build", "chose": "choose chosen", "drove": "drive driven", "fell": "fall fallen",
    "flew": "fly flown", "found": "find", "gave": "give given", "got": "get", "grew": "grow grown",
    "had": "have", "held": "hold", "kept": "keep", "led": "lead", "left": "leave", "lent": "lend",
    "lost": "lose", "made": "make", "met": "meet", "paid": "pay", "ran": "run run",
    "rose": "rise risen", "sang": "sing sung", "sent": "send", "set": "set", "shot": "shoot",
    "sold": "sell", "spent": "spend", "spoke": "speak spoken", "struck": "strike",
    "taught": "teach", "took": "take taken", "went": "go gone", "won": "win",
    "wrote": "write written",
}  # fmt: skip
_PAST = {past: forms.split()[0] for past, forms in _IRREGULAR.items()}
_PARTICIPLES = {[past, *forms.split()[1:]][-1]: _PAST[past] for past, forms in _IRREGULAR.items()}
_BE = ("is", "are", "was", "were")


class Verb(NamedTuple):
    # As it stands in the text, such as "has bought".
    finite: str
    base: str
    # The word that takes "not": its own auxiliary, or a form of "do".
    auxiliary: str
    # What follows that word: "bought" for "has bought", "buy" for "bought", nothing for "is".
    rest: str

    @property
    def gerund(self) -> str:
        if self.base != "be" and re.search("[^e]e$", self.base):
            return f"{self.base[:-1]}ing"
        is_short = re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", self.base)
        return f"{self.base}{self.base[-1] if is_short else ''}ing"


def read_verb(word: str, following: str, is_word: Callable[[str], bool]) -> Verb | None:
    """`word` as a finite verb, if it can be one. `is_word` stands in for a dictionary."""
    if word in _BE:
        return Verb(word, "be", word, "")
    if word in ("has", "have", "had"):
        base = "be" if following == "been" else _PARTICIPLES.get(following)
        if base := base or next(_stems(following, "ed", is_word), None):
            return Verb(f"{word} {following}", base, word, following)
        return Verb(word, "have", {"has": "does", "have": "do", "had": "did"}[word], "have")
    if base := _PAST.get(word) or next(_stems(word, "ed", is_word), None):
        return Verb(word, base, "did", base)
    for base in _stems(word, "es" if word.endswith("es") else "s", is_word):
        verb = Verb(word, base, "does", base)
        if is_word(verb.gerund):  # Or it is a noun's plural.
            return verb
    return None


def _stems(word: str, ending: str, is_word: Callable[[str], bool]) -> Iterator[str]:
    stem = word.removesuffix(ending)
    respelt = [f"{stem}e", stem, re.sub("i$", "y", stem), re.sub(r"(.)\1$", r"\1", stem)]
    guesses = [stem] if ending == "s" else respelt
    return (guess for guess in guesses if stem != word and len(guess) > 2 and is_word(guess))
