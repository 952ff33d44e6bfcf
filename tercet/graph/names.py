"""What one name says by its spelling: which others it equals, and which may be short for it."""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from tercet.core.names import is_pronoun


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Entity types are the user's own, so the rules for people and companies go by the usual names.
PERSON = _words("per pers person persons peop people human 人物")
ORGANISATION = _words("org organization organisation company corporation 企业 机构")

GENDERED_TITLES = _words("mr ms")
# "Mrs Morwen" is more often the wife of a named Morwen than that Morwen.
FAMILY_TITLES = _words("mrs miss lady madame mme frau")
TITLES = GENDERED_TITLES | _words("dr prof professor sir president senator sen gov rep gen")
_PARTICLES = _words("van von de del della di da du la le al el bin ibn")
_GENERATION = re.compile("[ivx]+|jr|sr")

_LEGAL = _words("inc incorporated corp corporation ltd llc llp plc gmbh pty")
# Without a type, only those that seldom end the name of a unit, a protein or a product.
_LIKELY_LEGAL = _LEGAL | _words("co company limited ag sa nv bv oy oyj srl sarl")
_ALL_LEGAL = _LIKELY_LEGAL | _words("lp ab asa spa se kg")
_SHORT_LEGAL = {"incorporated": "inc", "corporation": "corp", "limited": "ltd", "company": "co"}
HOLDINGS = _words("group holdings holding")
# What a company is called without. "News", "Europe" or "Council" would make it another body.
_TRADES = HOLDINGS | _words(
    """industries enterprises international partners systems technologies technology software
    electronics semiconductor robotics networks communications solutions labs laboratories
    pharmaceuticals pharma therapeutics biotech chemicals foods motor motors airlines airways
    shipping logistics energy mining steel bank capital financial insurance media records studios
    pictures entertainment games"""
)
_PLACE_WORDS = _words(
    """new old north south east west northern southern eastern western central upper lower great
    greater little san santa saint st los las el la fort port lake mount cape county united"""
)
_SMALL_WORDS = _words("of and for the on in de")
# In brackets after a company's name, these say where it is.
_COUNTRIES = {
    "US": "unitedstates",
    "USA": "unitedstates",
    "UK": "unitedkingdom",
    "EU": "europeanunion",
}

# Words that stand for another entity in each text, beside the pronouns that a model knows.
_ANAPHORS = _words(
    """mine ours yours hers theirs myself ourselves yourself someone somebody er sie il elle ils
    elles él ella он она они 他 她 它 他们 她们 它们 我 我们 其 该公司 本公司 彼 彼女 그 그녀"""
)
_POINTERS = _words("my our your his her its their this that these those")
_COMMON_NOUNS = _words(
    """company companies corp corporation firm group business bank airline agency organization
    organisation government ministry court board committee university school hospital team club band
    party city town country state man woman couple person author authors patient president
    minister chairman spokesman spokeswoman plaintiff defendant buyer seller drug former latter"""
)

_MARKS = str.maketrans("İı‘’“”‐–—−", "Ii''\"\"----", "\u00ad\u200b\ufeff®")
# NFKC would make one number of 10⁶ or 1½.
_RAISED = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁻₀-₉¼-¾⅐-⅞①-⑳])")
# Letter case tells 2 mV from 2 MV.
_UNIT = re.compile(
    r"""((?<![\w.,]) [.,]?\d[\d.,]*+ \s?
    (?!(?i:st|nd|rd|th|of|and|the|inc|ltd|llc|plc)\b) (?:[^\W\d_]{1,3}|[a-zA-Z][A-Z][a-z]++) \b)""",
    re.X,
)
_BROKEN_WORD = re.compile(r"(?<=\w)-[ \t]*+[\r\n]\s*+(?=[a-z])")
# Commas and hyphens after a letter are as good as a space, as in "Norvane, Inc." and "Coca-Cola".
_SOFT = re.compile(r"(?<=[^\W\d])\.? ?(?:,|-(?= ?[^\W\d]))")
_DOT = re.compile(r"(?<=[^\W\d]) ?\.(?!\d)")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")


class Spelling(Struct, gc=False):
    # Equal for names that are one but for case, spacing, an article or their `form`.
    key: str
    words: list[str]
    # A legal form such as "plc", or "mr" or "ms". Names with two different ones are never joined.
    form: str = ""
    # Whether it is a pronoun or the like, which means something only where it stands.
    is_anaphor: bool = False


@lru_cache(maxsize=1 << 15)
def spelling(name: str, entity_type: str | None) -> Spelling:
    kind = (entity_type or "").casefold()
    bare = name.rstrip(".")
    plain = bare.isascii() and bare.replace(" ", "").isalpha()
    cased = bare if plain else _without_marks(name)
    words = (bare.lower() if plain else folded(cased)).split()
    if not words or _is_anaphor(name, words):
        return Spelling(name, [], is_anaphor=bool(words))
    form = ""
    if kind in PERSON:
        # "An Nguyen" has no article, and "Li Nan" is not "Lin An".
        while len(words) > 2 and (words[0] in TITLES or words[0] == "the"):
            form = title if (title := words.pop(0)) in GENDERED_TITLES else form
        # "Mr Smith" is no "Ms Smith", though either may be short for "Sam Smith".
        titled = len(words) == 2 and (words[0] in TITLES or words[0] in FAMILY_TITLES)
        return Spelling(" ".join(words), words[titled:], form)
    if len(words) > 1:
        legal = _ALL_LEGAL if kind in ORGANISATION else _LEGAL if kind else _LIKELY_LEGAL
        form = _take_legal_form(words, legal) if words[-1] in legal else ""
        if _has_article(name, words):
            del words[0]
    key = "".join(words) if plain else _SPACE.sub("", " ".join(words))
    if len(key) <= 2:  # "Co" is not "CO", whose key is in lower case like all others.
        key = next((word.swapcase() for word in cased.split() if word.lower() == key), key)
    return Spelling(key, words, form)


def normalised(name: str) -> str:
    """With one way to write each character."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFKC", _RAISED.sub("^", name.replace("™", ""))).translate(_MARKS)


def folded(name: str) -> str:
    """In lower case, but for units."""
    return "".join(part if n % 2 else part.casefold() for n, part in enumerate(_UNIT.split(name)))


def _without_marks(name: str) -> str:
    name = normalised(name).replace("&amp;", "&").replace("&", " and ")
    return _DOT.sub("", _SOFT.sub(" ", _BROKEN_WORD.sub("", name)))


def _is_anaphor(name: str, words: list[str]) -> bool:
    if len(words) == 1:
        # "ER" and "IL" are names.
        return is_pronoun(name) or (name.casefold() in _ANAPHORS and not name.isupper())
    if len(words) == 2 and words[1] in _COMMON_NOUNS:
        return words[0] in ("the", "said") or words[0] in _POINTERS or name[:2] == "a "
    return words[0] in _POINTERS and name[1:].islower()


def _take_legal_form(words: list[str], legal: frozenset[str]) -> str:
    forms: set[str] = set()
    while len(words) > 1 and (words[-1] in legal or words[-1] == "and"):
        word = words.pop()
        forms.add(_SHORT_LEGAL.get(word, word))
    # "Norvane Co., Ltd." is "Norvane Ltd".
    return ".".join(sorted(forms - {"and", "co"})) or "co"


def _has_article(name: str, words: list[str]) -> bool:
    """As "A Bank", "A cells" and "The Who" have not."""
    if words[0] not in ("the", "a", "an") or len(words) < 2 or name[1] == "-":
        return False
    if words[0] == "the":
        return not is_pronoun(name[4:])
    return name[0] == "a" or (len(words) > 2 and name[1:].islower())


def is_short_for(short: str, full: str, entity_type: str | None, *, is_person: bool) -> bool:
    """Whether `short` is a usual way to shorten `full`, as "York" is not for "New York".

    `is_person` says that the text speaks of one, which counts where there is no type.
    """
    kind = (entity_type or "").casefold()
    spelled = spelling(short, entity_type)
    part, whole = spelled.words, spelling(full, entity_type).words
    if spelled.form:  # "Korval plc" is a full name, and that of no "Korval Holdings plc".
        return False
    if part == whole:
        return True
    if kind in PERSON:
        return _is_short_for_person(part, whole)
    if short.islower():
        return False
    if whole[: len(part)] == part:
        # Without a type, "Tessick" may be the town that "Tessick Airlines" is named after.
        trades = _TRADES if kind in ORGANISATION else frozenset() if kind else HOLDINGS
        return trades.issuperset(whole[len(part) :])
    personal = is_person and len(whole) <= 3 and full.istitle() and whole[0] not in _PLACE_WORDS
    return not kind and personal and part == whole[-1:] and whole[-1] not in _TRADES


def _is_short_for_person(part: list[str], whole: list[str]) -> bool:
    if len(part) == 1:
        # A first word alone is safe only before a plain surname: not in "Charles of Aldport".
        return part == whole[-1:] or (part == whole[:1] and _is_plain_pair(whole))
    if part[0] in _PARTICLES:
        return part == whole[-len(part) :]
    # Middle names may go, but "Henry Tervo" may be the father of "Edward Henry Tervo".
    return part == [whole[0], whole[-1]]


def _is_plain_pair(words: list[str]) -> bool:
    return len(words) == 2 and not _GENERATION.fullmatch(words[1])


def is_acronym_of(short: str, full: str) -> bool:
    """Whether `short` starts as `full` does, and takes its other letters from it in order."""
    letters, spelled = _letters(short), spelling(full, "")
    whole = _letters(spelled.key)
    if short.islower() or not 2 <= len(letters) <= len(whole) / 2 or letters[0] != whole[0]:
        return False
    if not full.islower():
        # Brackets after a proper name also hold its place, as in "Union Bank (UK)" or "(China)".
        if len(letters) > 3 and short.istitle() and "." not in short:
            return False
        if not whole.startswith(_COUNTRIES.get(letters.upper(), "")):
            return False
        words = [word for word in spelled.words if word not in _SMALL_WORDS and word.isalpha()]
        if not full[1:].islower() and not _in_order("".join(word[0] for word in words), letters):
            return False
    return _in_order(letters, whole)


def spelled_out(words: list[str], acronym: str) -> int:
    """How many of the last of `words` have `acronym` as their initials, or 0."""
    letters = list(acronym.casefold())
    for count, word in enumerate(reversed(words), start=1):
        if word[0].casefold() == letters[-1]:
            letters.pop()
        elif word not in _SMALL_WORDS:
            break
        if not letters:
            return count
    return 0


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))


def _in_order(letters: str, text: str) -> bool:
    rest = iter(text)
    return all(letter in rest for letter in letters)
