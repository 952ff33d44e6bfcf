"""Finds the full name that a mention stands for, from its own document alone.

What one document says never renames a mention in another: "Smith" and "ACE" mean other things
there, and one wrong link would chain whole groups of nodes together.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from tercet.core.document import Document, Entity
from tercet.core.names import is_pronoun
from tercet.graph.markup import may_have_markup, without_markup
from tercet.graph.names import (
    FAMILY_TITLES,
    GENDERED_TITLES,
    HOLDINGS,
    ORGANISATION,
    PERSON,
    TITLES,
    Spelling,
    is_acronym_of,
    is_short_for,
    spelled_out,
    spelling,
)

_BRACKETS = re.compile(
    r"""\s*+ [(（] \s*+ (?:the\s++)? ["“]? ([^()（）"”;,]{2,120}+) ["”)）;,]""", re.X
)
_ACRONYM = re.compile(r"""\(\s*+ ["“]? ([A-Z]{2,10}) \s*+ ["”)]""", re.X)
_WORD = re.compile(r"[^\W\d_][\w'’]*")
_SPEAKS = re.compile(r",? (?:said|says|told|added|wrote|who|died|was born|\(born)\b")
_HE_OR_SHE = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er)\b")
_BEFORE_NO_PERSON = frozenset(("in", "near", "at", "into", "the", "from"))
_KIN = re.compile(r"\b(?:wife|husband|widow|son|daughter|father|mother|brother|sister)\b")
_UNIT = re.compile(r"\b(?:parent|subsidiary|unit|arm|division|affiliate|offshoot)\b")
_HEADLINE = re.compile(r"\s*+[^\r\n]{1,200}+(?<!\.)[\r\n]")

# A name's key, its form and its entity type.
_Key = tuple[str, str, str | None]


class Mention(Struct, gc=False):
    entity: Entity
    # Its text as a reader takes it, and the full name that this stands for.
    name: str
    full: str
    spelled: Spelling

    @property
    def key(self) -> _Key:
        return self.spelled.key, self.spelled.form, self.entity.type


Ends = list[tuple[Mention, Mention]]


def linked_ends(document: Document) -> Ends:
    """The subject and object of each triple, with their full names."""
    text = document.text
    # By identity, as hashing is slow. An argument that is only equal to an entity is read twice.
    known = {id(entity): _read(entity, text) for entity in document.entities}
    for triple in document.triples:
        for entity in (triple.subject, triple.object):
            if id(entity) not in known:
                known[id(entity)] = _read(entity, text)
    ends = [(known[id(triple.subject)], known[id(triple.object)]) for triple in document.triples]
    mentions = list(known.values())

    longer = _short_names(text, mentions, ends)
    if "(" in text or "（" in text:
        longer.update(_acronyms(text, mentions))
    if longer:
        _lengthen(mentions, ends, longer)

    clusters: dict[tuple[str, str | None], list[Mention]] = {}
    for each in mentions:
        if each.entity.entity is not None:
            clusters.setdefault((each.entity.entity, each.entity.type), []).append(each)
    for cluster in clusters.values():
        full = max((each.full for each in cluster), key=_fullness)
        for each in cluster:
            each.full = full
    return ends


def _read(entity: Entity, text: str) -> Mention:
    name = without_markup(entity, text) if may_have_markup(entity.text) else entity.text
    # Models leave the title out, but a surname alone would be taken for her husband.
    if " " not in name and (not entity.type or entity.type.casefold() in PERSON):
        title = _word_before(entity, text)
        if title.lower() in FAMILY_TITLES and not title.islower():
            name = f"{title} {name}"
    return Mention(entity, name, name, spelling(name, entity.type))


def _word_before(entity: Entity, text: str) -> str:
    words = text[max(0, entity.start - 14) : entity.start].split()
    return words[-1].strip('."“(') if words else ""


def _key(name: str, entity_type: str | None) -> _Key:
    spelled = spelling(name, entity_type)
    return spelled.key, spelled.form, entity_type


def _lengthen(mentions: list[Mention], ends: Ends, longer: dict[_Key, str]) -> None:
    def full(mention: Mention) -> str:
        name = longer.get(mention.key)
        return longer.get(_key(name, mention.entity.type), name) if name else mention.name

    for pair in ends:
        first, second = (_key(full(end), end.entity.type) for end in pair)
        if first == second and pair[0].key != pair[1].key:
            for end in pair:
                longer.pop(end.key, None)
    for mention in mentions:
        mention.full = full(mention)


def _fullness(name: str) -> tuple[bool, bool, bool, int]:
    """A name beats a description, such as "the company", and that beats a pronoun."""
    is_name = not name[1:].islower() or " " not in name
    return not is_pronoun(name), not spelling(name, None).is_anaphor, is_name, len(name)


def _acronyms(text: str, mentions: list[Mention]) -> Iterator[tuple[_Key, str]]:
    """Those that the text defines, in one way only."""
    meanings: dict[_Key, dict[_Key, str]] = defaultdict(dict)

    def define(short: str, full: str, kind: str | None) -> None:
        if is_acronym_of(short, full):
            meanings[_key(short, kind)].setdefault(_key(full, kind), full)

    for mention in mentions:
        if brackets := _BRACKETS.match(text, mention.entity.end):
            short, full = sorted((mention.name, brackets[1].strip()), key=len)
            define(short, full, mention.entity.type)

    # A model may find the acronym and not its definition, whose initials then show its start.
    undefined: dict[str, set[str | None]] = defaultdict(set)
    for mention in mentions:
        if mention.name.isupper() and mention.key not in meanings:
            undefined[mention.name].add(mention.entity.type)
    for found in _ACRONYM.finditer(text) if undefined else ():
        if found[1] in undefined:
            words = list(_WORD.finditer(text, max(0, found.start() - 200), found.start()))
            if count := spelled_out([word[0] for word in words], found[1]):
                for kind in undefined[found[1]]:
                    define(found[1], text[words[-count].start() : found.start()].rstrip(), kind)

    for key, names in meanings.items():
        if len(names) == 1:
            yield key, next(iter(names.values()))


def _short_names(text: str, mentions: list[Mention], ends: Ends) -> dict[_Key, str]:
    """Those that are part of one longer name of their type, and of no other."""
    words = [word for mention in mentions for word in mention.spelled.words]
    if len(set(words)) == len(words):
        return {}
    named: dict[_Key, list[Mention]] = defaultdict(list)
    having: dict[tuple[str, str | None], set[_Key]] = defaultdict(set)
    for mention in mentions:
        named[key := mention.key].append(mention)
        for word in mention.spelled.words:
            having[word, mention.entity.type].add(key)

    size = {key: (len(same[0].spelled.words), bool(key[1])) for key, same in named.items()}
    longer = {}
    for key, [mention, *_] in named.items():
        # Smallest first, since an intersection takes the time of its smaller side.
        sets = sorted((having[word, key[2]] for word in mention.spelled.words), key=len)
        if sets and (found := [k for k in set.intersection(*sets) if size[k] > size[key]]):
            longer[key] = found
    if not longer:
        return {}

    # "Aldport Airport serves Aldport" is about two entities.
    related = {frozenset((subject.key, object_.key)) for subject, object_ in ends}
    titles = {key: {_title(each, text) for each in same} - {""} for key, same in named.items()}
    has_kin = any(titles.values()) and bool(_KIN.search(text))
    has_people = bool(_HE_OR_SHE.search(text))

    fullest: dict[_Key, _Key] = {}
    # Longest first, so that "Smith" sees that "John Smith" and "John A. Smith" are one.
    for key in sorted(longer, key=size.__getitem__, reverse=True):
        fits = {fullest.get(other, other) for other in longer[key]}
        if len(fits) != 1 or any(frozenset((key, other)) in related for other in longer[key]):
            continue
        short, full = named[key][0], named[fit := fits.pop()][0]
        if len({short.entity.entity, full.entity.entity} - {None}) == 2:
            continue
        # A title that may mark a relative must be the full name's own.
        doubtful = FAMILY_TITLES | GENDERED_TITLES if has_kin else FAMILY_TITLES
        own_title = FAMILY_TITLES.intersection(full.spelled.words[:1])
        if not own_title <= titles[key] & doubtful <= titles[fit]:
            continue
        # Without a type, only the words around a name tell a person from a town or a firm.
        around = {_word_before(each.entity, text).lower() for each in named[key]}
        if not key[2] and key[0] != fit[0] and around & _BEFORE_NO_PERSON:
            continue
        is_person = bool(titles[key] or titles[fit] or "said" in around)
        is_person |= any(_SPEAKS.match(text, each.entity.end) for each in named[key])
        is_person |= (
            has_people and "to" not in around and _word_before(full.entity, text).lower() != "the"
        )
        is_short = is_short_for(short.name, full.name, key[2], is_person=is_person)
        if is_short and not _may_be_parent(short, full, text):
            fullest[key] = fit

    # Of "Mr Smith" and "Ms Smith", at most one is "Sam Smith", and nothing says which.
    genders = {fit: titles[fit] & GENDERED_TITLES for fit in fullest.values()}
    for key, fit in fullest.items():
        genders[fit] |= titles[key] & GENDERED_TITLES
    return {
        key: named[fit][0].name
        for key, fit in fullest.items()
        if len(genders[fit]) < 2 or not titles[key] & GENDERED_TITLES
    }


def _may_be_parent(short: Mention, full: Mention, text: str) -> bool:
    """Whether "Barclays" may own "Barclays Capital", and not be short for it.

    A writer gives the full name first, except in a headline, and says when it is only a unit.
    """
    added = full.spelled.words[len(short.spelled.words) :]
    if (short.entity.type or "").casefold() not in ORGANISATION or HOLDINGS.issuperset(added):
        return False
    if _UNIT.search(text, max(full.entity.start - 40, 0), full.entity.end + 60):
        return True
    name, headline = short.entity.text, _HEADLINE.match(text)
    for start in (0, headline.end()) if headline else (0,):
        following = _WORD.search(text, (at := text.find(name, start)) + len(name))
        if at >= 0 and following and following[0].lower().startswith(added[0]):
            return False
    return True


def _title(mention: Mention, text: str) -> str:
    """The title that a name starts with or follows, if any."""
    for word in (mention.name.partition(" ")[0].rstrip("."), _word_before(mention.entity, text)):
        if not word.islower() and (word.lower() in TITLES or word.lower() in FAMILY_TITLES):
            return word.lower()
    return ""
