import json
import logging
import shutil

import pytest
import torch
from accelerate import Accelerator
from datasets import Dataset
from safetensors.torch import load_file
from tiny import RECORDS, SENTENCE, SMALL_HEADS, plain, quick_settings, record, tiny_tokenizer
from transformers import AutoModel

import tercet
from tercet import TercetError
from tercet.architectures import ARCHITECTURES
from tercet.data import read_annotations
from tercet.publishing.summary import RunSummary
from tercet.training.holdout import hold_out
from tercet.training.loop.batches import plan_epoch
from tercet.training.loop.validation import Validator
from tercet.training.recipe import Recipe
from tercet.training.transfer.weights import transfer_weights


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_the_output_is_the_finished_model_and_nothing_else(trained_model):
    names = {path.name for path in trained_model.iterdir()}
    assert {
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "README.md",
        "pipeline.py",
    } < names
    assert not any(path.is_dir() for path in trained_model.iterdir())
    summary = RunSummary.load(trained_model)
    assert summary.validation["f1"] == summary.data["best reachable recall"] == 1.0
    assert SENTENCE not in (trained_model / "README.md").read_text()


def test_a_list_a_dataset_and_a_file_train_the_same_model(tiny_encoder, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text("\n".join(map(json.dumps, RECORDS)))
    for name, data in {
        "list": RECORDS,
        "dataset": Dataset.from_list(RECORDS),
        "file": path,
    }.items():
        tercet.train(data, tmp_path / name, validation=data, **quick_settings(tiny_encoder))
        torch.testing.assert_close(weights(tmp_path / name), weights(tmp_path / "list"))


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_untyped_bare_strings_are_learnt(tiny_encoder, tmp_path, model):
    data = [{"text": r["text"], "triples": sorted(plain(r["triples"]))} for r in RECORDS]
    data.append({"text": "Orbis bought Orbis.", "triples": [["Orbis", "acquired", "Orbis"]]})
    settings = quick_settings(tiny_encoder, model, epochs=4, batch_size=6)
    extract = tercet.train(data * 25, tmp_path, validation=data, **settings)
    assert extract(SENTENCE)[0]["subject"] == {"text": "Norvane", "start": 0, "end": 7}
    assert plain(extract(data[-1]["text"])) == {("Orbis", "acquired", "Orbis")}


def test_the_best_epoch_and_its_threshold_are_kept(tiny_encoder, tmp_path, monkeypatch):
    results, seen, validate = iter([(0.3, 0.2), (0.4, 0.9), (0.6, 0.5)]), [], Validator.__call__

    def scripted(self):
        seen.append(self._extractor.backend.model.tagger.weight.detach().clone())
        threshold, f1 = next(results)
        return threshold, validate(self)[1] | {"f1": f1}

    monkeypatch.setattr(Validator, "__call__", scripted)
    settings = quick_settings(tiny_encoder, epochs=3)
    model = tercet.train(RECORDS[1:], tmp_path, validation=RECORDS[:1] * 50, **settings).model
    assert model.config.threshold == 0.4
    assert [torch.equal(model.tagger.weight, weight) for weight in seen] == [False, True, False]


@pytest.mark.parametrize(
    ("few_windows", "given", "is_on"),
    [(200, {}, False), (2, {}, True), (200, {"seed_odds": True}, True)],
)
def test_a_new_spn_has_seed_odds_unless_its_texts_are_few(
    tiny_encoder, tmp_path, monkeypatch, few_windows, given, is_on
):
    monkeypatch.setattr("tercet.training.recipe.FEW_WINDOWS", few_windows)
    settings = quick_settings(tiny_encoder, "spn", epochs=1)
    settings["config"] = settings["config"] | given
    assert tercet.train(RECORDS, tmp_path / "new", **settings).model.config.seed_odds == is_on
    # Its decoder has learnt one way or the other, so a later round keeps that.
    monkeypatch.setattr("tercet.training.recipe.FEW_WINDOWS", 202 - few_windows)
    later = {"encoder": tmp_path / "new", "validation": RECORDS, "epochs": 1}
    assert tercet.train(RECORDS, tmp_path / "later", **later).model.config.seed_odds == is_on


def test_without_validation_a_share_is_held_out(tiny_encoder, tmp_path, caplog):
    tercet.train(RECORDS, tmp_path, **quick_settings(tiny_encoder))
    assert "holding out 1 of the 5 texts" in caplog.text
    training, held, *_ = hold_out(read_annotations(RECORDS * 3).documents, 0.4, None)
    assert (len(training), len(held)) == (9, 6)
    assert not {d.text for d in training} & {d.text for d in held}


def test_a_few_held_out_texts_choose_neither_epoch_nor_threshold(
    tiny_encoder, tmp_path, monkeypatch
):
    real, f1s = Validator.__call__, iter([0.9, 0.1])

    def misleading(self, threshold=None):
        used, scores = real(self, threshold)
        f1 = next(f1s, None)
        return (used, scores) if f1 is None else (0.99, scores | {"f1": f1})

    monkeypatch.setattr(Validator, "__call__", misleading)
    extract = tercet.train(RECORDS, tmp_path, **quick_settings(tiny_encoder))
    summary = RunSummary.load(tmp_path)
    assert [epoch["f1"] for epoch in summary.history] == [0.9, 0.1]
    assert summary.best_epoch == 2
    assert summary.threshold == extract.model.config.threshold <= 0.45
    assert "too few to choose the epoch" in (tmp_path / "README.md").read_text()


def test_a_relation_that_training_lacks_is_a_miss(tiny_encoder, tmp_path, caplog):
    validation = [record(SENTENCE, ("Norvane", "sued", "Teltrix"))]
    tercet.train(RECORDS, tmp_path, validation=validation, **quick_settings(tiny_encoder))
    assert "training has no relation sued" in caplog.text
    assert RunSummary.load(tmp_path).validation["per_relation"]["sued"]["gold"] == 1


def test_many_relations_that_training_lacks_do_not_fill_the_screen(tiny_encoder, tmp_path, caplog):
    names = [f"kind{number:02}" for number in range(40)]
    validation = [record(SENTENCE, *(("Norvane", name, "Teltrix") for name in names))]
    tercet.train(RECORDS, tmp_path, validation=validation, **quick_settings(tiny_encoder))
    assert "kind10, kind11 and 28 more" in caplog.text
    assert set(names) <= RunSummary.load(tmp_path).validation["per_relation"].keys()


def test_a_finished_model_is_replaced_only_when_asked(trained_model, tiny_encoder, tmp_path):
    folder = shutil.copytree(trained_model, tmp_path / "model")
    with pytest.raises(TercetError, match="holds a finished model"):
        tercet.train(RECORDS, folder, **quick_settings(tiny_encoder))
    settings = quick_settings(tiny_encoder, epochs=8, batch_size=5)
    tercet.train(RECORDS * 25, folder, validation=RECORDS, resume=True, **settings)
    with pytest.raises(TercetError, match=r"changed: seed \(was 0, now 1\); training data\."):
        tercet.train(RECORDS, folder, validation=RECORDS, resume=True, seed=1, **settings)
    torch.testing.assert_close(weights(folder), weights(trained_model))
    extract = tercet.train(RECORDS, folder, overwrite=True, **quick_settings(tiny_encoder, "spn"))
    assert isinstance(extract.model, tercet.SPNForTripleExtraction)


def test_a_users_readme_is_not_replaced(tiny_encoder, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(TercetError, match="will not replace"):
        tercet.train(RECORDS, tmp_path, **quick_settings(tiny_encoder))


@pytest.mark.parametrize("model", ARCHITECTURES)
@pytest.mark.parametrize(
    "change",
    [{"gradient_checkpointing": True}, {"batch_size": 2, "gradient_accumulation": 4}],
    ids=["checkpointing", "accumulation"],
)
def test_saving_memory_changes_no_loss(tiny_encoder, tmp_path, model, change):
    losses = []
    for name, changes in (("plain", {}), ("changed", change)):
        settings = quick_settings(tiny_encoder, model, epochs=3, **changes)
        tercet.train(RECORDS, tmp_path / name, validation=RECORDS, **settings)
        losses.append([epoch["loss"] for epoch in RunSummary.load(tmp_path / name).history])
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_bf16_trains_and_saves_float32(tiny_encoder, tmp_path, model):
    settings = quick_settings(tiny_encoder, model, epochs=6, mixed_precision="bf16")
    tercet.train(RECORDS, tmp_path, validation=RECORDS, **settings)
    summary = RunSummary.load(tmp_path)
    assert summary.settings["mixed_precision"] == "bf16"
    assert summary.history[-1]["loss"] < 0.8 * summary.history[0]["loss"]
    assert {weight.dtype for weight in weights(tmp_path).values()} == {torch.float32}


@pytest.mark.skipif(torch.accelerator.is_available(), reason="asks what a CPU defaults to")
@pytest.mark.parametrize(
    ("native", "launcher", "expected"), [(True, "", "bf16"), (False, "", "no"), (True, "no", "no")]
)
def test_bf16_is_the_default_where_it_is_native(
    tiny_encoder, tmp_path, monkeypatch, native, launcher, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    if not launcher:
        monkeypatch.delenv("ACCELERATE_MIXED_PRECISION")
    tercet.train(RECORDS, tmp_path, **quick_settings(tiny_encoder, epochs=1))
    assert RunSummary.load(tmp_path).settings["mixed_precision"] == expected


@pytest.mark.parametrize("model", ARCHITECTURES)
def test_fp16_with_a_loss_scaler(tiny_encoder, tmp_path, model, monkeypatch):
    """Accelerate offers fp16 only on an accelerator, so give it torch's CPU scaler."""
    create, scalers = Accelerator.__init__, []

    def with_scaler(self, **options):
        create(self, **options)
        if self.scaler is None:
            self.native_amp, self.scaler = True, torch.amp.GradScaler("cpu")
        scalers.append(self.scaler)

    monkeypatch.setattr(Accelerator, "__init__", with_scaler)
    settings = quick_settings(tiny_encoder, model, epochs=4, batch_size=1, mixed_precision="fp16")
    tercet.train(RECORDS, tmp_path, validation=RECORDS, **settings)
    history = RunSummary.load(tmp_path).history
    assert scalers[0].get_scale() < 2**16  # Some steps overflowed, and the run went on.
    assert history[-1]["loss"] < 0.8 * history[0]["loss"]


def test_a_tracker_gets_losses_and_scores(tiny_encoder, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    tercet.train(RECORDS, tmp_path, trackers=["tensorboard"], **quick_settings(tiny_encoder))
    events = EventAccumulator(str(tmp_path / "logs" / "tercet")).Reload()
    assert [len(events.Scalars(name)) for name in ("loss", "validation_f1")] == [2, 2]


@pytest.mark.parametrize(
    ("model", "own", "shared"),
    [
        ("spn", "seeder.roles", "seeder.arguments"),
        ("sdn", "pair_head.relations", "pair_head.halves"),
    ],
)
def test_a_labels_own_weights_take_longer_steps(tiny_encoder, tmp_path, model, own, shared):
    def after_one_step(rate):
        settings = quick_settings(tiny_encoder, model, epochs=1, head_learning_rate=rate)
        tercet.train(RECORDS, tmp_path / str(rate), label_rate_factor=5, **settings)
        return load_file(tmp_path / str(rate) / "model.safetensors")

    before, after = after_one_step(0), after_one_step(0.01)
    # Adam's first step is as long as its rate.
    steps = [(after[f"{n}.weight"] - before[f"{n}.weight"]).abs().max() for n in (own, shared)]
    assert steps == pytest.approx([0.05, 0.01], rel=0.05)


def test_fine_tuning_goes_on_with_other_relations(each_trained_model, tmp_path, caplog):
    caplog.set_level(logging.INFO, "tercet")
    data = [RECORDS[2], record("Orbis is by Norvane.", ("Orbis", "a_rival_of", "Norvane"))]
    still = {"learning_rate": 0, "head_learning_rate": 0, "epochs": 1}
    extract = tercet.train(
        data, tmp_path, validation=data, encoder=each_trained_model, keep_labels=False, **still
    )
    assert "Relations kept: 1; added: a_rival_of; removed: acquired" in caplog.text
    found = extract(RECORDS[2]["text"], relations=["based_in"], threshold=0.3)
    assert plain(found) == plain(RECORDS[2]["triples"])


@pytest.mark.parametrize(
    ("model", "options"), [("spn", {}), ("sdn", {}), ("sdn", {"type_cells": "full"})]
)
def test_reordered_labels_keep_their_rows(tiny_encoder, tmp_path, model, options):
    old, new = (
        ARCHITECTURES[model].from_encoder(tiny_encoder, *labels, **SMALL_HEADS[model], **options)
        for labels in (
            (["acquired", "based_in"], ["ORG", "PLACE"]),
            (["based_in", "acquired"], ["PLACE", "ORG"]),
        )
    )
    transfer_weights(old, new)
    new.save_pretrained(tmp_path)
    losses = [
        m.eval()(
            **tercet.TripleCollator()(list(tercet.make_examples(RECORDS, tiny_tokenizer(), m)))
        )
        for m in (old, AutoModel.from_pretrained(tmp_path))
    ]
    torch.testing.assert_close(losses[0].loss, losses[1].loss)


def test_an_epoch_holds_every_example_once_in_batches_of_like_length():
    lengths = [i % 50 for i in range(333)]
    plan = plan_epoch(lengths, 8, seed=1, epoch=0)
    assert sorted(i for step in plan for i in step) == list(range(333))
    assert sum(max(lengths[i] for i in step) * len(step) for step in plan) < 1.1 * sum(lengths)
    assert plan == plan_epoch(lengths, 8, seed=1, epoch=0) != plan_epoch(lengths, 8, 1, epoch=1)


def test_recipes_layer_and_size_themselves(tmp_path):
    path = tmp_path / "recipe.yaml"
    path.write_bytes(
        b"\xef\xbb\xbfmodel: SPN\r\nlearning_rate: 5e-5\r\nepochs: 3\r\nconfig: {a: 1}"
    )
    recipe = Recipe.load(path, {"epochs": 7, "seed": None, "config": {"b": 2}})
    assert recipe == Recipe(model="spn", learning_rate=5e-5, epochs=7, config={"a": 1, "b": 2})
    small, large = Recipe().sized(200, 384, 1), Recipe().sized(50_000, 768, 1)
    assert small.epochs > 4 * large.epochs
    assert small.batch_size < large.batch_size
    assert small.learning_rate > large.learning_rate
    assert small.adversarial > large.adversarial == 0
    factors = [Recipe().sized(99, 384, 1, whole).label_rate_factor for whole in (False, True)]
    assert [*factors, large.label_rate_factor] == [1, 5, 5]
    assert Recipe(adversarial=0.0).sized(200, 384, 1).adversarial == 0
