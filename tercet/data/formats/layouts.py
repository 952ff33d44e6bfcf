"""The formats that are a set of names, each with what little is peculiar to it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tercet.data.annotations import Cause, Lost
from tercet.data.draft import Caveat, Draft, Item, Link, Mention, RowError
from tercet.data.fields import Field, parsed, show
from tercet.data.formats.mapped import Mapped
from tercet.data.tokens import Tokens, tagged_spans
from tercet.errors import option

_DIRECTED = re.compile(r"(.+)\((e1,e2|e2,e1)\)")


class _OpenNRE(Mapped):
    def draft(self, row: Field, origin: str) -> Draft:
        """Its copy of SemEval lists each pair in the order of the text."""
        draft = super().draft(row, origin)
        for index, link in enumerate(draft.links):
            if directed := _DIRECTED.fullmatch(link.relation):
                ends = (link.subject, link.object)[:: -1 if directed[2] == "e2,e1" else 1]
                draft.links[index] = Link(ends[0], directed[1], ends[1], link.score, origin)
        return draft


class _DuIE(Mapped):
    def draft(self, row: Field, origin: str) -> Draft:
        """In 2.0, "@value" is the object, and other slots such as "onDate" qualify it."""
        draft = super().draft(row, origin)
        for index, triple in enumerate(row["triples"].values()):
            slots = triple.get("object") if isinstance(triple, dict) else None
            for slot, value in slots.items() if isinstance(slots, dict) else ():
                if slot != "@value" and value is not None:
                    draft.lose(Cause.EXTRA_SLOT, f"spo_list[{index}].object.{slot}: {show(value)}")
        return draft


class _TPLinker(Mapped):
    def mention(self, draft: Draft, tokens: Tokens | None, item: Field, side: str) -> Mention:
        """Published files give entities each other's spans, while their triples' are right."""
        mention = super().mention(draft, tokens, item, side)
        if side == "entity" and mention.span and draft.text[slice(*mention.span)] != mention.text:
            draft.notes.append(Cause.WRONG_OFFSETS)
            return replace(mention, span=None)
        return mention


class _Doccano(Mapped):
    def read(self, row: Field, origin: str) -> Iterator[Item]:
        """Its export does not say which rows anyone has looked at or approved."""
        draft, reviewed = self.draft(self.by_role(row), origin), row["reviewed"].value
        entities = [entity.row() for entity in row["entities"].optional_items()]
        if reviewed is True or (reviewed is not False and (entities or draft.links)):
            yield draft
            return
        cause = Cause.ONLY_PREDICTED if reviewed is False else Cause.NOT_ANNOTATED
        fault = "predictions are not gold" if reviewed is False else "nothing is annotated"
        approved = option("format", "doccano-approved")
        advice = f"export only the texts that are approved in doccano, and give {approved}"
        yield Lost(origin, cause, f"{fault}; {advice}")
        yield Caveat(f"to use texts that were left out, {advice}.")


class _HeadTail(Mapped):
    """A head is a name, a mention, or the id or number of an entity, which tags may stand for."""

    def draft(self, row: Field, origin: str) -> Draft:
        if "tags" in row.value and "entities" not in row.value:
            tags = Field(parsed(row.value["tags"]), "tags").values()
            if len(tags) != (count := len(Field(row["text"].value, "tokens").values())):
                raise RowError(f"there are {len(tags)} tags for {count} tokens")
            row.value["entities"] = [
                {"start": a, "end": b, "type": c} for a, b, c in tagged_spans(tags)
            ]
        return super().draft(row, origin)


class _GLiNER2(Mapped):
    """An entity's type and a relation are keys."""

    def read(self, row: Field, origin: str) -> Iterator[Item]:
        if not (row["input"] or row["text"]):
            raise row["input"].wrong("a string")
        output = row["output" if "output" in row.value else "schema"]
        if not output["relations"]:
            yield Lost(origin, Cause.NOT_ANNOTATED, "the example is for other tasks than relations")
            return
        entities = [
            {"text": name, "type": type_}
            for type_, names in Field(output["entities"].value or {}, "entities").row().items()
            for name in Field(names or [], f"entities.{type_}").values()
        ]
        yield from super().read(Field({**row.value, "entities": entities}), origin)

    def by_role(self, row: Field) -> Field:
        triples = [
            (item[relation]["head"].value, relation, item[relation]["tail"].value)
            for item in row["output" if "output" in row.value else "schema"]["relations"]
            for relation, ends in item.row().items()
            # A relation with empty ends is one that the text does not state.
            if ends and any(item[relation].row().values())
        ]
        return super().by_role(Field({**row.value, "relations": triples}))


class _UBIAI(Mapped):
    def draft(self, row: Field, origin: str) -> Draft:
        row.value.setdefault("triples", [])
        return super().draft(row, origin)


class _Prodigy(Mapped):
    def read(self, row: Field, origin: str) -> Iterator[Item]:
        if str((answer := row["answer"].value) or "accept").lower() != "accept":
            yield Lost(origin, Cause.NOT_ACCEPTED, f"the answer is {show(answer)}")
            return
        relations = [
            {
                **pair.row(),
                **{f"{key}_span": _span(row, pair, key).value for key in ("head", "child")},
            }
            for pair in row["relations"].optional_items()
        ]
        yield from super().read(Field({**row.value, "relations": relations}), origin)


def _span(row: Field, relation: Field, key: str) -> Field:
    """One end's span in Prodigy. Without one, `head` or `child` is a token, perhaps in a span."""
    if span := relation[f"{key}_span"]:
        return span
    number = (end := relation[key]).integer()
    for span in [Field(item.row(), item.name) for item in row["spans"].optional_items()]:
        if span["token_start"].integer() <= number <= span["token_end"].integer():
            return span
    tokens = list(row["tokens"])
    if not 0 <= number < len(tokens):
        raise RowError(f"{end.name} is {number}, but the {len(tokens)} tokens count from 0")
    return tokens[number]


_SPERT, _HEAD_TAIL = (
    _HeadTail(
        f"text={text} id=orig_id|id entities=entities tags=tags|ner_tags|labels triples=relations "
        "relation=type|relation|label|predicate|relation_type",
        sides="head|subject|source tail|object|target",
        side="name={}.text|{}.name|{} id={} start={}.start end={}.end "
        "type={}.type|{}.label|{}_type",
        entity="id=id name=text|name|mention|phrase start=start end=end type=type|label",
        either_end=True,
    )
    for text in ("tokens", "text|sentence")
)
_TACRED, TACRED_EXCLUSIVE = (
    Mapped(
        "text=token|tokens",
        sides="subj obj",
        side=f"start={{}}_start {end}={{}}_end type={{}}_type",
    )
    for end in ("last", "end")
)
_DOCCANO, _APPROVED = (
    kind(
        "text=text id=id entities=entities triples=relations relation=type "
        "subject_id=from_id object_id=to_id",
        entity="id=id name=text start=start_offset end=end_offset type=label",
        utf16=True,
    )
    for kind in (_Doccano, Mapped)
)
LAYOUTS = {
    "casrel": Mapped("triples=triple_list"),
    "copyre": Mapped(
        "text=sentText entities=entityMentions triples=relationMentions relation=label "
        "subject=em1Text object=em2Text",
        entity="name=text type=label",  # Its `start` is its rank in the sentence, not an offset.
    ),
    "spert": _SPERT,
    "head-tail": _HEAD_TAIL,
    "tplinker": _TPLinker(
        "text=text entities=entity_list triples=relation_list",
        sides="subj obj",
        side="start={}_char_span.0 end={}_char_span.1",
        entity="name=text start=char_span.0 end=char_span.1 type=type",
        no_type="DEFAULT",
    ),
    "duie": _DuIE(
        "triples=spo_list object=object.@value|object object_type=object_type.@value|object_type"
    ),
    "doccano": _DOCCANO,
    "doccano-approved": _APPROVED,
    "prodigy": _Prodigy(
        "text=text entities=spans triples=relations relation=label",
        sides="head_span child_span",
        side="start={}.start end={}.end type={}.label",
        entity="name=text start=start end=end type=label",
        utf16=False,
    ),
    "ubiai": _UBIAI(
        "text=document id=documentName entities=tokens triples=relations relation=relationLabel "
        "subject_id=head object_id=child",
        entity="id=token_start name=text start=start end=end type=entityLabel",
        utf16=False,
        either_end=True,
    ),
    # The Hub's copy has objects in place of lists.
    "crossre": Mapped(
        "text=sentence id=doc_key entities=ner triples=relations relation=4|relation-type "
        "subject_start=0|id_1-start subject_last=1|id_1-end "
        "object_start=2|id_2-start object_last=3|id_2-end",
        entity="start=0|id-start last=1|id-end type=2|entity-type",
    ),
    "glirel": Mapped(
        "text=tokenized_text entities=ner triples=relations relation=relation_text",
        sides="head tail",
        side="name={}.mention start={}.position.0 last={}.position.1 type={}.type",
        entity="start=0 last=1 type=2 name=3",
    ),
    "gliner2": _GLiNER2(
        "text=input|text entities=entities triples=relations", entity="name=text type=type"
    ),
    "csv": Mapped(),
    "deepke": Mapped(sides="head tail", side="name={} start={}_offset type={}_type"),
    "tacred": _TACRED,
    "opennre": _OpenNRE(
        "text=text|token|tokens",
        sides="h t",
        side="name={}.name start={}.pos.0 end={}.pos.1 type={}.type",
    ),
    "klue": Mapped(
        "id=guid relation=label",
        sides="subject_entity object_entity",
        side="name={}.word start={}.start_idx last={}.end_idx type={}.type",
    ),
}
