"""What validation counts, warns of and stores."""

import json
import shutil

import pytest
import torch
from tiny import RECORDS, SENTENCE, quick_settings, record

import tercet
from tercet import TercetError
from tercet.metric import score
from tercet.modeling.backend import TorchBackend
from tercet.publishing.summary import RunSummary
from tercet.training.loop.validation import Validator

STILL = {"learning_rate": 0, "head_learning_rate": 0, "epochs": 1}


def test_overlap_and_a_useless_model_are_warned_of(tiny_encoder, tmp_path, caplog):
    validation = [record(SENTENCE, ("Norvane", "sued", "Teltrix"))]
    tercet.train(RECORDS, tmp_path, validation=validation, **quick_settings(tiny_encoder, epochs=1))
    assert "also holds 1 of the 1 validation text" in caplog.text
    assert "found none of the validation triples" in caplog.text


def test_gold_that_the_reader_left_out_is_missed(tiny_encoder, tmp_path):
    validation = [RECORDS[0], {"text": SENTENCE, "triples": [["Orbis", "acquired", "Teltrix"]]}]
    settings = quick_settings(tiny_encoder, epochs=1)
    tercet.train(RECORDS, tmp_path, validation=validation, skip_invalid=True, **settings)
    scores = RunSummary.load(tmp_path).validation
    assert (scores["gold"], scores["left_out"]) == (2, 1)
    assert "includes 1 that the reader had to leave out" in (tmp_path / "README.md").read_text()


def test_validation_keeps_to_the_batch_size_and_explains_running_out(
    tiny_encoder, tmp_path, monkeypatch
):
    sizes = []

    def too_large(self, batch, threshold):
        sizes.append(len(batch["input_ids"]))
        raise torch.OutOfMemoryError

    monkeypatch.setattr(TorchBackend, "__call__", too_large)
    settings = quick_settings(tiny_encoder, epochs=1, batch_size=2)
    with pytest.raises(TercetError, match="smaller `batch_size`"):
        tercet.train(RECORDS, tmp_path, validation=RECORDS, **settings)
    assert sizes == [2]


def numbered(rows, numbers):
    return [
        row | {"text": f"{row['text'][:-1]} on {number}."} for number in numbers for row in rows
    ]


def test_only_texts_that_training_lacks_are_scored(trained_model, tmp_path):
    respelt = RECORDS[0] | {"text": SENTENCE.replace(".", " !")}
    tercet.train(
        RECORDS[:2], tmp_path, validation=[respelt, *RECORDS[1:]], encoder=trained_model, **STILL
    )
    assert RunSummary.load(tmp_path).validation["gold"] == 3


def test_scores_on_training_texts_are_called_so_and_choose_nothing(trained_model):
    summary, card = RunSummary.load(trained_model), (trained_model / "README.md").read_text()
    assert (summary.scored_on, summary.tuned, summary.calibration) == ("training", False, [])
    assert "| training | " in card
    assert "model-index" not in card


@pytest.mark.parametrize(("triples", "tuned"), [(49, False), (50, True)])
def test_a_tiny_validation_set_tunes_nothing(trained_model, tmp_path, triples, tuned):
    validation = numbered(RECORDS[:1], range(triples))
    tercet.train(RECORDS, tmp_path, validation=validation, encoder=trained_model, **STILL)
    assert RunSummary.load(tmp_path).tuned == tuned


def test_strict_validation_needs_types_before_it_trains(tiny_encoder, tmp_path):
    untyped = [record(SENTENCE + " So", ("Norvane", "acquired", "Teltrix"))]
    with pytest.raises(TercetError, match="strict needs entity types"):
        tercet.train(RECORDS, tmp_path, validation=untyped, mode="strict", encoder=tiny_encoder)


def test_a_precision_is_what_validation_gave(trained_model, tmp_path):
    validation = numbered([*RECORDS, RECORDS[4]], range(10))
    extract = tercet.train(RECORDS, tmp_path, validation=validation, encoder=trained_model, **STILL)
    row = extract.model.config.calibration[-1]
    measured = score(extract([row["text"] for row in validation], precision=row[1]), validation)
    assert [measured["precision"], measured["recall"]] == row[1:]
    assert "## Choosing a precision" in (tmp_path / "README.md").read_text()


def test_a_precision_is_refused_where_nearly_every_text_stated_something(trained_model, tmp_path):
    validation = numbered(RECORDS[:4], range(10)) + numbered(RECORDS[4:], [99])
    extract = tercet.train(RECORDS, tmp_path, validation=validation, encoder=trained_model, **STILL)
    with pytest.raises(TercetError, match="20% or more sentences that state nothing"):
        extract(SENTENCE, precision=0.5)


@pytest.mark.parametrize(("false_per_negative", "kept"), [(None, False), (0.1, True)])
def test_an_older_calibration_holds_only_if_it_saw_empty_texts(
    trained_model, tmp_path, false_per_negative, kept
):
    folder = shutil.copytree(trained_model, tmp_path / "old")
    scores = {"false_per_negative": false_per_negative, "predicted": 300}
    (folder / "training.json").write_text(json.dumps({"format_version": 2, "validation": scores}))
    config = json.loads((folder / "config.json").read_text()) | {"calibration": [[0.5, 0.9, 0.6]]}
    (folder / "config.json").write_text(json.dumps(config))
    assert bool(tercet.load(folder).config.calibration) == kept


@pytest.mark.parametrize(
    ("model", "few_windows", "threshold"), [("spn", 200, 0.2), ("spn", 2, 0.45), ("sdn", 200, 0.45)]
)
def test_spn_from_few_texts_has_a_lower_threshold(
    tiny_encoder, tmp_path, monkeypatch, model, few_windows, threshold
):
    validate = Validator.__call__
    monkeypatch.setattr(Validator, "__call__", lambda self, at=None: validate(self, at or 0.9))
    monkeypatch.setattr("tercet.training.recipe.FEW_WINDOWS", few_windows)
    extract = tercet.train(RECORDS, tmp_path, **quick_settings(tiny_encoder, model, epochs=1))
    assert extract.model.config.threshold == threshold
