"""Every public file converts, and each triple that it lists is kept or accounted for."""

import pytest

from tercet.data import Cause, iter_records, read_annotations
from tercet.data.converting import convert

# The format, then for each file its texts and the triples that it lists.
SETS = {
    "webnlg/{}.json": ("casrel", (5019, 11313), (500, 1224), (703, 1607)),
    "webnlg_star/{}.json": ("copyre", (5019, 11776), (500, 1118), (703, 1591)),
    "conll04/{}.json": ("spert", (922, 1283), (231, 343), (288, 422)),
    "scierc/{}.json": ("dygie", (1861, 3219), (275, 455), (551, 974)),
    "finred/{}.sent": ("finred", (5700, 8079), (1007, 1554), (1068, 1488)),
    "duie/{}.json": ("duie", (4000, 7227), (2000, 3656)),
    "formats/tplinker.json": ("tplinker", (500, 1554)),
    "formats/label_studio.json": ("label-studio", (100, 153)),
    "formats/doccano.jsonl": ("doccano", (100, 174)),
    "formats/brat": ("brat", (10, 712)),
}
FILES = {
    pattern.format(split): (format, *counts)
    for pattern, (format, *splits) in SETS.items()
    for split, counts in zip(("train", "dev", "test"), splits, strict=False)
}
# Relations on brat entities in fragments.
BEYOND_THE_MODELS = {"formats/brat": 8}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_converts_with_its_published_counts(shared_data, tmp_path, name):
    annotations = read_annotations(shared_data / name)
    kept = sum(len(document.triples) for document in annotations.documents)
    lost = annotations.lost_triples
    listed = kept + lost + annotations.notes[Cause.DUPLICATE] + annotations.unrelated.total()
    assert (annotations.format, len(annotations.documents), listed) == FILES[name]
    assert lost == BEYOND_THE_MODELS.get(name, 0)
    if name == "webnlg_star/test.json":
        assert kept == 1581

    sample = annotations.documents[:500]
    convert(sample, output=tmp_path / "records.jsonl")
    assert list(iter_records(tmp_path / "records.jsonl")) == sample


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("cdr/test.pubtator.gz", ("pubtator", 500, 1066)),
        ("docred/dev.json.gz", ("docred", 498, 6141)),
    ],
)
def test_a_corpus_of_documents_gives_one_triple_for_each_fact(shared_data, tmp_path, name, counts):
    annotations = read_annotations(shared_data.parent / "corpora" / name)
    assert (annotations.format, *annotations.totals()) == counts
    sample = annotations.documents[:60]
    convert(sample, output=tmp_path / "records.jsonl")
    assert list(iter_records(tmp_path / "records.jsonl")) == sample


def test_no_public_file_is_left_out(shared_data):
    found = {
        path.relative_to(shared_data).as_posix()
        for path in shared_data.glob("*/*")
        if path.suffix not in (".tup", ".pointer")
    }
    assert found == set(FILES)
