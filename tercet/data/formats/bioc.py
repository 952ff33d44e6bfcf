"""BioC, as XML or JSON: documents of passages, with annotations and relations at any level."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from msgspec.structs import replace

from tercet.core.sentences import sentence_starts
from tercet.data.annotations import Cause
from tercet.data.draft import Draft, Item, Link, Mention, RowError, lost_row
from tercet.data.facts import Fact, add_facts
from tercet.data.fields import Field, Row, show
from tercet.data.formats.pubtator import concepts
from tercet.data.layout import Layout
from tercet.errors import TercetError

LINE = re.compile(r"\s*<")
# BioC leaves the keys of infons to each corpus.
_INFONS = Layout(
    type=("type", "relation", "relation type"),
    concept=("identifier", "MESH", "concept_id", "NCBI Gene"),
    subject=("entity1", "role1.identifier", "Chemical", "Gene1"),
    object=("entity2", "role2.identifier", "Disease", "Gene2"),
)
_SECOND_ROLE = re.compile(r"(arg|entity|role|e)?2|obj(ect)?|tail|target", re.I)
_LISTS = ("passage", "sentence", "annotation", "relation", "location", "node")


def opens(line: str) -> bool:
    return bool(LINE.match(line) and re.search(r"<collection(\s|>|$)", line))


def read_lines(lines: Iterable[tuple[str, str]]) -> Iterator[Item]:
    """The XML from its <collection> on, so no declaration of a DTD or an entity is followed."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    origin = opened = ""
    try:
        for number, (origin, line) in enumerate(lines):
            parser.feed((line if number else line[line.index("<collection") :]) + "\n")
            events: Any = parser.read_events()
            for event, element in events:
                if element.tag == "document" and event == "start":
                    opened = origin
                elif element.tag == "document":
                    yield from read(Field(_as_row(element)), opened)
                    element.clear()
        parser.close()
    except (ParseError, RecursionError) as error:
        raise TercetError(f"{origin}: not valid XML ({str(error).partition(':')[0]})") from None


def _as_row(element: Element) -> Row:
    """An element as BioC JSON has it."""
    row: dict[str, Any] = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            row["infons"][child.get("key", "")] = child.text
        elif child.tag in _LISTS:
            row.setdefault(f"{child.tag}s", []).append(_as_row(child))
        elif child.tag in ("id", "offset", "text"):
            row[child.tag] = child.text
    return row


def read(row: Field, origin: str) -> Iterator[Item]:
    """A collection, or one document."""
    many = [(f"{origin}, {x.name}", Field(x.row())) for x in row["documents"].optional_items()]
    for place, document in many or [(origin, row)]:
        try:
            yield _draft(document, place)
        except RowError as error:
            yield lost_row(place, error, labels(document))


def labels(row: Field) -> list[str]:
    try:
        return [str(_infons(item).get("type", "")) for item in _all(row, "relations")]
    except RowError:
        return []


def _levels(document: Field) -> list[Field]:
    """Each passage, and then its sentences."""
    return [x for p in document["passages"] for x in (p, *p["sentences"].optional_items())]


def _all(document: Field, key: str) -> list[Field]:
    return [x for level in (document, *_levels(document)) for x in level[key].optional_items()]


def _infons(item: Field) -> Row:
    return _INFONS.cells(item["infons"].row()) if item["infons"].value else {}


class _Text:
    """The passages with a space between them, whatever gaps their offsets leave."""

    def __init__(self, levels: list[Field]) -> None:
        found = [(x["offset"].integer(), x["text"].string()) for x in levels if x["text"].value]
        self._pieces: list[tuple[int, str]] = []
        for offset, piece in dict.fromkeys(found):
            # A passage may give its text, and then each of its sentences again.
            first, last = self._pieces[-1] if self._pieces else (0, "")
            if not (offset >= first and last.startswith(piece, offset - first)):
                self._pieces.append((offset, piece))
        self.text = " ".join(piece for _, piece in self._pieces)
        self.starts = list(accumulate((len(piece) + 1 for _, piece in self._pieces), initial=0))

    def span(self, offset: int, length: int, said: str | None) -> tuple[int, int]:
        """Some corpora count characters and others the bytes of UTF-8, which `said` shows."""
        if (index := bisect_right(self._pieces, offset, key=lambda piece: piece[0]) - 1) < 0:
            return offset, offset + length
        start, piece = offset - self._pieces[index][0], self._pieces[index][1]
        if said and piece[start : start + length] != said:
            before = len(piece.encode()[:start].decode(errors="ignore"))
            if piece.startswith(said, before) and length == len(said.encode()):
                start, length = before, len(said)
        return self.starts[index] + start, self.starts[index] + start + length


def _draft(document: Field, origin: str) -> Draft:
    text = _Text(_levels(document))
    draft = Draft(origin, text.text, id=document["id"].id())
    relations = [(item, _infons(item)) for item in _all(document, "relations")]
    named = {str(infons.get(side)) for _, infons in relations for side in ("subject", "object")}
    # None stands for an annotation in fragments.
    by_id: dict[str, Mention | None] = {}
    for item in _all(document, "annotations"):
        infons, said = _infons(item), item["text"].optional_string()
        places = [(x["offset"].integer(), x["length"].integer()) for x in item["locations"]]
        if len(places) == 1:
            type_ = Field(infons.get("type"), item.name).optional_label()
            mention = Mention(item.name, said, text.span(*places[0], said), type_)
            ids = concepts(str(infons.get("concept", "")).strip(), named)
            draft.mentions += [replace(mention, entity=id_) for id_ in ids]
        else:
            draft.lose(Cause.FRAGMENTS, f"{item.name} {show(said)}")
        by_id[str(item["id"].value)] = draft.mentions[-1] if len(places) == 1 else None

    facts = []
    for item, infons in relations:
        label = Field(infons.get("type"), f"the type of {item.name}").label()
        nodes = [node.row() for node in item["nodes"].optional_items()]
        nodes.sort(key=lambda node: bool(_SECOND_ROLE.fullmatch(str(node.get("role")))))
        ends = [str(node.get("refid")) for node in nodes]
        if "subject" in infons and "object" in infons:
            facts.append(Fact(str(infons["subject"]), label, str(infons["object"]), origin))
        elif len(ends) != 2:
            draft.lose(Cause.EVENT, f"{item.name} has {len(ends)} members, not two", [label])
        elif not by_id.keys() >= set(ends):
            facts.append(Fact(ends[0], label, ends[1], origin))
        elif (subject := by_id[ends[0]]) and (object_ := by_id[ends[1]]):
            draft.links.append(Link(subject, label, object_))
        else:
            draft.lose(Cause.ON_FRAGMENTS, item.name, [label])
    add_facts(draft, facts, sorted({*text.starts[1:], *sentence_starts(draft.text)}))
    return draft
