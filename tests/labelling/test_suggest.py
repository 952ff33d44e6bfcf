"""`tercet suggest`: what it chooses, and the way back from each tool's file."""

import csv
import json
import runpy
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scripted import scripted_extractor
from tiny import RECORDS

from tercet.data import read_annotations
from tercet.data.corpus import InputText, open_corpus
from tercet.data.corpus.sampling import sample_sentences
from tercet.labelling.choosing import Reason, choose, read_pool
from tercet.labelling.suggest import suggest as suggest_sentences

STORY = "📈 𠮷田 says Norvane bought Teltrix. Markets were calm.\n\nWe met Orbis in Marlow."
SENTENCES = [
    "📈 𠮷田 says Norvane bought Teltrix.",
    "Markets were calm.",
    "We met Orbis in Marlow.",
]


@pytest.fixture
def suggest(run, monkeypatch):
    monkeypatch.setattr("tercet.runtime.loading.load", lambda *_, **__: scripted_extractor())
    rows = [{"id": "a", "text": STORY}, {"id": "b", "text": SENTENCES[1].upper()}, {"text": "p. 7"}]
    Path("corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return lambda options: run(f"suggest model corpus.jsonl {options}")


def submitted(path):
    """Label Studio's export, once each prediction is accepted."""
    tasks = json.loads(Path(path).read_bytes())
    return [{"data": task["data"], "annotations": task["predictions"]} for task in tasks]


def approved(path):
    """doccano's export, which keeps only its own keys of an entity, with every row reviewed."""
    lines = Path(path).read_text(encoding="utf-8").replace(', "predicted": true', "").splitlines()
    return [json.loads(line) | {"reviewed": True} for line in lines]


@pytest.mark.parametrize("tool", ["label-studio", "doccano"])
def test_a_batch_comes_back_through_the_readers(suggest, tool):
    assert suggest(f"--count 9 --to {tool} --output batch.json")[0] == 0
    with pytest.raises(ValueError, match="predictions are not gold"):
        read_annotations("batch.json")
    source = (approved if tool == "doccano" else submitted)("batch.json")
    documents = read_annotations(source).documents
    assert sorted(document.text for document in documents) == sorted(SENTENCES)
    found = {
        (t.subject.text, t.subject.start, t.relation, t.object.text, t.object.type)
        for document in documents
        for t in document.triples
    }
    assert found == {
        ("Norvane", 10, "acquired", "Teltrix", "ORG"),
        ("Orbis", 7, "based_in", "Marlow", "PLACE"),
    }
    for document in documents:
        start, end = map(int, document.id.removeprefix("a:").split("-"))
        assert STORY[start:end] == document.text


def test_a_sheet_needs_no_format_and_only_its_verdicts_are_gold(suggest):
    assert suggest("--output batch.CSV")[0] == suggest("--output batch.xlsx")[0] == 0
    with Path("batch.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["sentence"] for row in rows) == sorted(SENTENCES)
    verdicts = {"acquired": "yes", "based_in": "no", "": ""}
    reviewed = [row | {"verdict": verdicts[row["relation"]]} for row in rows]
    found = {d.text: len(d.triples) for d in read_annotations(reviewed).documents}
    assert found == {SENTENCES[0]: 1, SENTENCES[2]: 0}
    for sheet in ("batch.CSV", "batch.xlsx"):
        with pytest.raises(ValueError, match="verdict"):
            read_annotations(sheet)
        assert "no sentence left" in suggest(f"--output next.csv --done {sheet}")[1]


def test_a_batch_is_replaced_only_while_nobody_has_edited_it(suggest):
    assert suggest("--output batch.csv")[0] == suggest("--output batch.csv --seed 1")[0] == 0
    sheet = Path("batch.csv")
    sheet.write_bytes(edited := sheet.read_bytes().replace(b'""', b'"yes"', 1))
    assert "--overwrite" in suggest("--output batch.csv")[1]
    assert sheet.read_bytes() == edited
    assert "with --to: csv, label-studio" in suggest("--output batch.json")[1]


def test_the_config_has_every_label_of_the_model(suggest):
    suggest("--count 1 --to label-studio --output batch.json")
    labels = [tag.get("value") for tag in ElementTree.parse("batch.json.xml").iterfind("*/*")]
    assert labels == ["acquired", "based_in", "ORG", "PLACE"]


def test_earlier_batches_and_annotated_data_are_left_out(suggest):
    suggest("--count 1 --to label-studio --output 1.json")
    suggest("--count 1 --to doccano --output 2.jsonl --done 1.json")
    done = "--done 1.json --done 2.jsonl"
    suggest(f"--count 9 --to label-studio --output 3.json {done}")
    assert [task["data"]["text"] for task in submitted("3.json")] == ["Markets were calm."]
    tokenised = {"tokens": ["Markets", "were", "calm", "."], "entities": [], "relations": []}
    Path("spert.json").write_text(json.dumps([tokenised]))
    code, said = suggest(f"--count 9 --to doccano --output 4.jsonl {done} --done spert.json")
    assert code == 1
    assert "4 already done" in said
    assert "no sentence left" in said


@pytest.mark.parametrize("ending", ["\n", ". Ulm slept.\n\n"])
def test_a_done_text_file_that_may_be_prose_or_lines_needs_no_option(tmp_path, ending):
    done = tmp_path / "done.txt"
    done.write_text(f"{SENTENCES[0][:-1]}{ending}{SENTENCES[1]} Ulm woke.\n")
    with pytest.raises(ValueError, match="may be prose"):
        list(open_corpus(done))
    batch = suggest_sentences(scripted_extractor(), [STORY], done=done)
    assert [document.text for document in batch] == SENTENCES[2:]


def test_no_file_is_lost(suggest):
    Path("batch.json.xml").write_text("mine")
    for options, cause in {
        "--output batch.json": "will not replace batch.json.xml",
        "--output corpus.jsonl --overwrite": "part of the input",
        "--output batch.json.xml --done batch.json.xml --overwrite": "part of the input",
        "--output new.json --done absent.json": "no such file",
    }.items():
        code, said = suggest(f"--count 1 --to label-studio {options}")
        assert code == 1
        assert cause in said
    assert Path("batch.json.xml").read_text() == "mine"
    assert suggest("--count 1 --to label-studio --output batch.json --overwrite")[0] == 0


def test_the_function_takes_and_gives_what_is_in_memory():
    extractor = scripted_extractor()
    first = suggest_sentences(extractor, [STORY], count=1)
    second = suggest_sentences(extractor, [STORY], count=1, done=first)
    third = suggest_sentences(extractor, [STORY], done=[first, second])
    assert sorted(document.text for document in first + second + third) == sorted(SENTENCES)
    assert first[0].triples[0].score


def test_a_slow_model_reads_a_smaller_pool_that_can_be_repeated(monkeypatch, caplog):
    monkeypatch.setattr("tercet.labelling.suggest.POOL_SECONDS", 0)
    monkeypatch.setattr("tercet.labelling.choosing.STEP", 8)
    texts = [f"Norvane bought Teltrix on day {number}" for number in range(100)]
    with caplog.at_level("INFO", "tercet"):
        timed = suggest_sentences(scripted_extractor(), texts, count=10)
    assert "`pool=16` repeats" in caplog.text
    assert timed == suggest_sentences(scripted_extractor(), texts, count=10, pool=16)
    assert timed != suggest_sentences(scripted_extractor(), texts, count=10, pool=100)


def test_the_choice_is_mostly_triples_with_some_doubtful_and_a_few_without():
    sentences = [f"Nothing{n} happened" for n in range(200)]
    sentences += [f"Norvane bought Teltrix day{n}" for n in range(20)]
    sentences += [f"Orbis in Marlow day{n}" for n in range(10)] + ["Orbis eyed Norvane"]
    chosen = {
        sentences[n]: why for n, why in choose(read_pool(scripted_extractor(), sentences), 0.5, 10)
    }
    assert Counter((text.split()[1], why) for text, why in chosen.items()) == {
        ("bought", Reason.LIKELY): 6,
        ("in", Reason.DOUBTFUL): 3,
        ("eyed", Reason.UNNOTICED): 1,
    }
    everything = choose(read_pool(scripted_extractor(), sentences), 0.5, 999)
    assert sorted(position for position, _ in everything) == list(range(len(sentences)))


def test_new_words_and_rare_relations_come_before_more_of_the_same():
    same = [f"Norvane bought Teltrix for cash on day {n}" for n in range(30)]
    other, known = "Orbis bought Norvane after a long fight", "Teltrix bought Orbis in a quiet deal"
    sentences = [*same, known, other, *(f"Orbis in Marlow {n}" for n in range(20))]
    chosen = [
        sentences[n]
        for n, _ in choose(read_pool(scripted_extractor(), sentences), 0.5, 4, [known] * 3)
    ]
    assert chosen[0] in same
    assert chosen[1].startswith("Orbis in Marlow")
    assert chosen[3] == other


def test_the_sample_is_bounded_and_drawn_from_the_whole_corpus():
    def drawn(numbers, seed=0):
        documents = (InputText(n, f"Sentence number {n}.", "") for n in numbers)
        return [each.id for each in sample_sentences(documents, [], 100, seed).candidates]

    ids = drawn(range(3000))
    assert len(ids) == 100
    assert 30 < sum(n < 1500 for n in ids) < 70
    assert ids == drawn([*reversed(range(3000)), *range(500)]) != drawn(range(3000), seed=1)


def test_a_trained_model_suggests(run, each_trained_model):
    Path("corpus.txt").write_text("\n".join(record["text"] for record in RECORDS))
    line = f"suggest {each_trained_model} corpus.txt --count 3 --to doccano --output batch.jsonl"
    assert run(line)[0] == 0
    assert [bool(d.triples) for d in read_annotations(approved("batch.jsonl")).documents] == [
        True
    ] * 3


def test_the_benchmark_prints_a_row_for_each_arm(tmp_path, tiny_encoder, monkeypatch, capsys):
    for split in ("train", "dev"):
        (tmp_path / f"{split}.json").write_text(json.dumps(RECORDS))
    sizes = "--first 3 --random 5 --chosen 4 --first-epochs 1 --epochs 1"
    arguments = [tmp_path, tmp_path / "runs", "--encoder", tiny_encoder, *sizes.split()]
    monkeypatch.setattr(sys, "argv", ["", *map(str, arguments)])
    runpy.run_path(str(Path(__file__).parents[2] / "scripts/benchmark_suggest.py"))["main"]()
    rows = capsys.readouterr().out.splitlines()[2:]
    assert sorted(row.split(" | ")[1] for row in rows) == ["3 random", "4 chosen", "5 random"]
