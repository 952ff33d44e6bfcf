"""Distillation from a teacher's answers on unlabelled text."""

import json
import logging
import re
from itertools import count

import pytest
from scripted import scripted_extractor
from tiny import RECORDS, SMALL_HEADS, plain, quick_settings, record
from typer.testing import CliRunner

import tercet
from tercet.cli.app import app
from tercet.core.document import Document, Entity, Triple
from tercet.publishing.summary import RunSummary
from tercet.training import default_encoder, distillation
from tercet.training.loop import validation
from tercet.training.loop.epochs import Loop
from tercet.training.recipe import Recipe
from tercet.training.transfer import rounds
from tercet.training.transfer import teacher as teaching

TEXTS = [record["text"] for record in RECORDS]


def test_a_student_of_another_kind_gives_the_answers_of_its_teacher(
    trained_spn, tiny_encoder, tmp_path
):
    student = tercet.train(
        None,
        tmp_path,
        teacher=tercet.load(trained_spn),
        unlabelled=TEXTS,
        validation=[{"text": "Aldport is calm.", "triples": []}],
        **quick_settings(tiny_encoder, epochs=100, augment=False),
    )
    assert list(map(plain, student(TEXTS, threshold=0.5))) == [plain(r["triples"]) for r in RECORDS]
    assert RunSummary.load(tmp_path).data_name.startswith("texts in memory, model-labelled by ")


def test_the_users_labels_come_last_and_only_they_are_held_out(
    trained_model, tiny_encoder, tmp_path, caplog
):
    caplog.set_level(logging.INFO, "tercet")
    corpus, folder = tmp_path / "corpus.csv", tmp_path / "model"
    corpus.write_text(f'Body\n"{" ".join(TEXTS)}"\n"{TEXTS[2]}"\n')
    own = [record(text, ("Orbis", "sued", "Marlowe Bank")) for text in (TEXTS[1], f"So {TEXTS[1]}")]
    settings = quick_settings(tiny_encoder, epochs=1)
    settings |= {"teacher": trained_model, "unlabelled": corpus, "text_field": "Body"}
    extract = tercet.train(own, folder, **settings)
    assert "6 sentences: 1 already annotated" in caplog.text
    first, second = caplog.text.split("Stage 2 of 2")
    assert ("agreement with the teacher" in first, "F1" in first) == (True, False)
    assert "holding out 1 of the 2 texts" in second
    # Neither kind of text is a negative example of the other's relations.
    assert "The data lacks acquired, based_in" in second
    assert extract.model.config.relations == ["acquired", "based_in", "sued"]
    summary = RunSummary.load(folder)
    assert (summary.relations, summary.scored_on) == ({"sued": 2}, "validation")
    assert summary.encoder == f"{tiny_encoder.name} (local folder)"
    assert "it learnt model-made labels" in (folder / "README.md").read_text()
    assert not [path for path in folder.iterdir() if path.is_dir()]

    tercet.train(own, folder, resume=True, **settings)
    assert "nothing to resume" in caplog.text
    with pytest.raises(tercet.TercetError, match="training data"):
        tercet.train(own, folder, resume=True, sample=2, **settings)


def news(size):
    """One text in five states `acquired`, and one in fifty `based_in`."""
    kinds = ["Norvane bought Teltrix", *["Markets were calm"] * 4] * 10
    kinds[1] = "Orbis in Aldport"
    return [f"{kinds[number % 50]} on day {number}." for number in range(size)]


def schema():
    """Stands for a schema, and notes what it is asked."""
    teacher, asked = scripted_extractor(), []
    teacher.config.teacher_models, teacher.config.split_sentences = ["a/names", "b/judge"], True
    answer = teacher.documents
    teacher.documents = lambda texts, options: asked.extend(texts) or answer(texts, options)
    return teacher, asked


@pytest.fixture
def small(monkeypatch, tiny_encoder):
    monkeypatch.setattr(rounds, "ENOUGH_TEXTS", 30)
    monkeypatch.setattr(rounds, "FEWEST_LABELLED", 100)
    monkeypatch.setattr(rounds, "FEWEST_TO_TUNE_ON", 5)
    monkeypatch.setattr(teaching, "ROUND", 50)
    monkeypatch.setattr(default_encoder, "FAST_ENCODER", str(tiny_encoder))
    return {"unlabelled": news(4000), "model": "sdn", "config": SMALL_HEADS["sdn"]}


def test_a_schema_labels_until_each_relation_has_enough(small, tmp_path, caplog):
    caplog.set_level(logging.INFO, "tercet")
    teacher, asked = schema()
    tercet.train(None, tmp_path, teacher=teacher, epochs=1, **small)
    summary = RunSummary.load(tmp_path)
    assert min(summary.relations.values()) >= 30
    assert len(asked) < 500  # At random, that would take 1,500.
    assert 0.6 < summary.data["share of texts without a triple"] < 0.8
    assert caplog.text.index("in up to about 1 minute") < caplog.text.index("The teacher found")
    assert (summary.settings["adversarial"], summary.calibration) == (0, [])

    card, stored = ((tmp_path / name).read_text() for name in ("README.md", "training.json"))
    assert "labels are model-made" in card
    assert "`a/names` and `b/judge`" in card
    assert "| Agreement |" in card
    assert not re.search(r"(?i)\bf1\b|\bgold\b", card + caplog.text)
    assert '"f1"' not in stored


def test_a_student_finds_as_many_triples_as_its_teacher(small, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "FEWEST_TO_TUNE_ON", 5)
    monkeypatch.setattr(validation, "best_threshold", lambda *_, **__: (1.0, 0.0))
    tercet.train(None, tmp_path, teacher=schema()[0], epochs=12, learning_rate=3e-3, **small)
    scores = RunSummary.load(tmp_path).validation
    assert scores["gold"] <= scores["predicted"] <= scores["gold"] + 2


def test_thinning_keeps_the_empty_texts_that_look_like_facts():
    ann, orbis = Entity("Ann", 0, 3, "PERSON"), Entity("Orbis", 8, 13, "ORG")
    stated = [Document("Ann led Orbis", (Triple(ann, "leads", orbis),), (ann, orbis))] * 2
    calm, met = Document("Ann sat", entities=(ann,)), Document("Ann met Orbis", (), (ann, orbis))
    answers = dict(enumerate([*stated, *[calm] * 20, *[met] * 20]))
    kept = rounds.Rounds([d.text for d in answers.values()], ["leads"], 0).thinned(answers)
    assert kept == [*stated, calm, met, met, met]


def test_a_schemas_student_has_a_short_schedule():
    epochs = [distillation._quick(Recipe(), texts).epochs for texts in (100, 2000, 6000)]
    assert epochs == [Recipe().epochs_for(100), 6, 3]


@pytest.mark.parametrize("stop", ["labelling", "stage 1", "stage 2"])
def test_a_kill_loses_no_answers_and_stores_no_text(small, tmp_path, stop):
    small |= {"epochs": 2, "batch_size": 32, "sample": 150}
    owner, name, call = {
        "labelling": (teaching.Teacher, "_round", 3),
        "stage 1": (Loop, "_end_epoch", 2),
        "stage 2": (Loop, "_end_epoch", 4),
    }[stop]
    original, calls = getattr(owner, name), count(1)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(owner, name, lambda *a: 1 / 0 if next(calls) == call else original(*a))
        tercet.train(RECORDS, tmp_path / "run", teacher=schema()[0], **small)
    stored = [path.read_text() for path in tmp_path.rglob("*.json") if "tokenizer" not in path.name]
    assert stored
    assert not re.search("Norvane|Aldport|calm", "".join(stored))

    teacher, asked = schema()
    tercet.train(RECORDS, tmp_path / "run", teacher=teacher, resume=True, **small)
    assert len(asked) == teaching.TEXTS_TO_TIME + 50 * (stop == "labelling")
    tercet.train(RECORDS, tmp_path / "unbroken", teacher=teacher, **small)
    run, unbroken = (tmp_path / name / "model.safetensors" for name in ("run", "unbroken"))
    assert run.read_bytes() == unbroken.read_bytes()


def test_the_command_needs_no_annotated_text(trained_model, tiny_encoder, tmp_path, caplog):
    (tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    (tmp_path / "recipe.yaml").write_text(json.dumps(quick_settings(str(tiny_encoder), epochs=1)))
    arguments = ["train", f"--teacher={trained_model}", f"--unlabelled={tmp_path / 'corpus.txt'}"]
    arguments += [
        "--lines",
        f"--recipe={tmp_path / 'recipe.yaml'}",
        f"--output={tmp_path / 'model'}",
    ]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    card = (tmp_path / "model" / "README.md").read_text()
    assert "| agreement | `corpus.txt, model-labelled by " in card
    assert str(tmp_path) not in card


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"teacher": True}, "needs texts to label"),
        ({"unlabelled": TEXTS}, "need a `teacher`"),
        ({}, "nothing to train on"),
        ({"teacher": True, "unlabelled": "absent.txt"}, "no such file"),
        ({"teacher": True, "unlabelled": ["", "7"]}, "no sentence left"),
        ({"teacher": True, "unlabelled": TEXTS[-1:]}, "finds no triple"),
    ],
)
def test_what_cannot_be_taught_is_refused(trained_model, tmp_path, given, message):
    given = given | ({"teacher": trained_model} if "teacher" in given else {})
    with pytest.raises(tercet.TercetError, match=message):
        tercet.train(None, tmp_path, **given)
