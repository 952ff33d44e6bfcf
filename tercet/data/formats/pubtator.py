"""PubTator: a title, an abstract, mentions with concept ids, and relations between those ids."""

import re
from collections.abc import Iterable, Iterator

from tercet.core.sentences import sentence_starts
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Item, Mention
from tercet.data.facts import Fact, add_facts
from tercet.data.fields import wrong
from tercet.data.formats.blocks import split_at

_PASSAGE = re.compile(r"([^\s|]+)\|[ta]\|(.*)", re.S)
LINE = re.compile(r"[^\s|]+(\|[ta]\||\t)")
_NUMBER = re.compile(r"[0-9]{1,9}")
# The id of a sequence variant, such as c|SUB|C|435|T, has bars of its own.
_VARIANT = re.compile(r"[a-z]?\|[A-Za-z]+\|")
_NO_CONCEPT = ("", "-", "-1", "None")


def opens(line: str) -> bool:
    return bool(re.match(r"[^\s|]+\|t\|", line))


def read_lines(lines: Iterable[tuple[str, str]]) -> Iterator[Item]:
    return map(_draft, split_at(lines, opens))


def _draft(lines: list[tuple[str, str]]) -> Draft:
    passages = [match for _, line in lines if (match := _PASSAGE.fullmatch(line))]
    id_ = passages[0][1]
    rows = [line.split("\t") for _, line in lines]
    parts = _fitting([match[2] for match in passages if match[1] == id_], rows)
    # Offsets run through the title, one separator and the abstract.
    draft = Draft(lines[0][0], " ".join(parts), id=id_)
    named = {
        c.strip() for row in rows if row[2:] and not _NUMBER.fullmatch(row[1]) for c in row[2:4]
    }
    facts = []
    for origin, line in lines:
        cells = line.rstrip().split("\t")
        is_mention = len(cells) > 2 and all(map(_NUMBER.fullmatch, cells[1:3]))
        is_relation = len(cells) > 1 and not _NUMBER.fullmatch(cells[1])
        if (passage := _PASSAGE.fullmatch(line)) and passage[1] == id_:
            continue
        if cells[0] == id_ and is_mention and len(cells) >= 5:
            span, type_ = (int(cells[1]), int(cells[2])), cells[4].strip() or None
            # The corpora write a mention's quotation marks, where its text has spaces.
            said = None if cells[3].replace('"', " ") == draft.text[slice(*span)] else cells[3]
            draft.mentions += [
                Mention("the mention", said, span, type_, origin=origin, entity=concept)
                for concept in concepts(cells[5].strip() if cells[5:] else "", named)
            ]
        elif cells[0] == id_ and is_relation and len(cells) >= 4 and cells[1].strip():
            facts.append(Fact(cells[2].strip(), cells[1].strip(), cells[3].strip(), origin))
        else:
            shape = f"a mention or a relation of document {id_}, with tabs between its parts"
            error = wrong(line, "the line", shape)
            draft.lose(Cause.MALFORMED, error, cells[1:2] * is_relation, origin)
    title = len(parts[0]) + 1
    add_facts(draft, facts, sorted({title, *sentence_starts(draft.text)}))
    return draft


def _fitting(passages: list[str], rows: list[list[str]]) -> list[str]:
    """White space at the end of a line counts, unless the mentions fit better without it."""
    if (trimmed := [passage.rstrip() for passage in passages]) == passages:
        return passages
    mentions = [(int(row[1]), row[3]) for row in rows if row[3:] and _NUMBER.fullmatch(row[1])]

    def fits(parts: list[str]) -> int:
        text = " ".join(parts)
        return sum(text.startswith(said, start) for start, said in mentions)

    return max(passages, trimmed, key=fits)


def concepts(cell: str, named: set[str]) -> list[str | None]:
    """One mention may name several concepts, as "renal and hepatic failure" does.

    `named` holds the ids that relations use, which may be a whole list or a member of one.
    """
    ids = [cell]
    for separator in ",;|":
        lists = [id_ for id_ in ids if separator in id_]
        if separator == "|":
            lists = [id_ for id_ in lists if not _VARIANT.match(id_)]
        members = [member.strip() for id_ in lists for member in id_.split(separator)]
        whole = [id_ for id_ in ids if id_ not in lists or id_ in named]
        ids = whole + [member for member in members if member in named or named.isdisjoint(lists)]
    return [id_ for id_ in dict.fromkeys(ids) if id_ not in _NO_CONCEPT] or [None]
