"""Label Studio's JSON export: a task's `data`, and its `annotations` of regions and relations."""

from collections.abc import Iterator
from dataclasses import replace

from tercet.data import fields
from tercet.data.annotations import Cause, Lost
from tercet.data.counting import recount
from tercet.data.draft import Draft, Item, Link, Mention, RowError
from tercet.data.fields import Row

_Results = list[tuple[str, Row]]


def read(row: Row, origin: str) -> Iterator[Item]:
    data = fields.as_row(row.get("data"), "data")
    if not (annotations := _annotations(row)):
        yield Lost(origin, Cause.NOT_ANNOTATED, "the task was skipped or has no annotation")
        return
    (used, annotation), *others = annotations
    results = fields.objects(annotation, "result")
    regions = [(field, result) for field, result in results if result.get("type") == "labels"]
    mentions = [_mention(region, field) for field, region in regions]
    draft = Draft(origin, _text(data, regions, mentions), id=fields.optional_id(row.get("id")))
    for field, _ in others:
        draft.lose(Cause.OTHER_ANNOTATION, f"{field} gives way to {used}")

    # Other kinds of result have ids too, and None stands for those.
    by_id: dict[str, Mention | None] = {str(result.get("id")): None for _, result in results}
    for (field, region), mention in zip(regions, recount(draft, mentions), strict=True):
        if mention.text is not None and not mention.text.strip():
            draft.lose(Cause.BLANK, field)
            continue
        types = _labels(region["value"], f"{field}.value")
        typed = [replace(mention, type=type_) for type_ in types] or [mention]
        draft.mentions += typed
        by_id[str(region.get("id"))] = typed[0]
    for field, result in results:
        if result.get("type") == "relation":
            _relate(draft, by_id, result, field)
    yield draft


def count(row: Row) -> int:
    try:
        return sum(
            max(len(_labels(result, field)), 1) * (2 if result.get("direction") == "bi" else 1)
            for _, annotation in _annotations(row)[:1]
            for field, result in fields.objects(annotation, "result")
            if result.get("type") == "relation"
        )
    except RowError:
        return 0


def _annotations(row: Row) -> _Results:
    """Those that were not skipped: the ground truth first, and then the most recent."""
    # Before version 1.0 they were called completions.
    key = "annotations" if row.get("completions") is None else "completions"
    kept = [
        (field, annotation)
        for field, annotation in fields.objects(row, key, optional=True)
        if not annotation.get("was_cancelled")
    ]
    return sorted(kept, key=lambda item: _rank(item[1]))[::-1]


def _rank(annotation: Row) -> tuple[bool, str]:
    changed = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(changed)


def _labels(row: Row, field: str) -> list[str]:
    labels = [] if row.get("labels") is None else fields.as_list(row["labels"], f"{field}.labels")
    return [fields.as_label(label, f"{field}.labels") for label in labels]


def _mention(region: Row, field: str) -> Mention:
    value = fields.as_row(region.get("value"), f"{field}.value")
    said = fields.optional_string(value.get("text"), f"{field}.value.text")
    # A line break inside a region is exported as a backslash and an n, so that text is no guide.
    if said is not None and "\\n" in said:
        said = None
    return Mention(field, said, fields.span_of(value, f"{field}.value"))


def _text(data: Row, regions: _Results, mentions: list[Mention]) -> str:
    """The export does not say which of a task's fields was shown, so it is worked out."""
    tags = {str(region.get("to_name")) for _, region in regions}
    if len(tags) > 1:
        raise RowError(f"the regions lie in several texts ({', '.join(sorted(tags))})")
    keys = [key for key, value in data.items() if isinstance(value, str)]
    named = [key for key in (*tags, "text") if key in keys]
    holding = [key for key in named + keys if all((m.text or "") in data[key] for m in mentions)]
    if holding and (holding[0] in named or len(holding) == 1):
        key = holding[0]
    elif named or len(keys) == 1:
        key = (named + keys)[0]
    else:
        found = ", ".join(keys) or "none"
        raise RowError(f'data has no "text", and its other strings ({found}) do not settle which')
    return fields.as_string(data[key], f"data.{key}")


def _relate(draft: Draft, by_id: dict[str, Mention | None], result: Row, field: str) -> None:
    source, target = (fields.by_id(by_id, result, field, key) for key in ("from_id", "to_id"))
    direction = result.get("direction") or "right"
    if direction not in ("right", "left", "bi"):
        raise fields.wrong(direction, f"{field}.direction", "right, left or bi")
    pairs = [(source, target)] * (direction != "left") + [(target, source)] * (direction != "right")
    labels = _labels(result, field)
    for subject, object_ in pairs:
        if not labels:
            draft.lose(Cause.UNLABELLED, field, 1)
        elif subject is None or object_ is None:
            draft.lose(Cause.NOT_A_SPAN, field, len(labels))
        else:
            draft.links += [Link(subject, label, object_) for label in labels]
