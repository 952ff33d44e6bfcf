"""Tercet's models in other people's training tools."""

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from tiny import RECORDS, SENTENCE, SMALL_HEADS, plain, tiny_tokenizer
from transformers import AutoModel, Trainer, TrainingArguments, pipeline

import tercet
from tercet.architectures import ARCHITECTURES


def fit(model, folder, steps):
    tokenizer = tiny_tokenizer()
    examples = tercet.make_examples(RECORDS, tokenizer, model)
    arguments = TrainingArguments(
        folder,
        max_steps=steps,
        learning_rate=8e-3,
        warmup_steps=10,
        save_strategy="no",
        prediction_loss_only=True,
        dataloader_pin_memory=False,
        report_to=[],
    )
    trainer = Trainer(
        model,
        arguments,
        data_collator=tercet.TripleCollator(tokenizer.pad_token_id),
        train_dataset=examples,
        processing_class=tokenizer,
    )
    before = trainer.evaluate(examples)["eval_loss"]
    trainer.train()
    assert trainer.evaluate(examples)["eval_loss"] < before / 2
    return trainer


@pytest.fixture(params=ARCHITECTURES)
def model(request, tiny_encoder):
    torch.manual_seed(0)
    return ARCHITECTURES[request.param].from_encoder(
        tiny_encoder, ["acquired", "based_in"], ["ORG", "PLACE"], **SMALL_HEADS[request.param]
    )


def test_trainer(model, tmp_path):
    fit(model, tmp_path, steps=60).save_model()
    assert plain(pipeline(model=str(tmp_path))(SENTENCE)) == plain(RECORDS[0]["triples"])


def test_lora_trains_reloads_and_merges(model, tmp_path):
    model.save_pretrained(tmp_path / "base")
    lora = LoraConfig(
        target_modules=r"encoder\..*\.(query|value)", modules_to_save=model.head_names()
    )
    adapted = get_peft_model(model, lora)
    trained = {name for name, weight in adapted.named_parameters() if weight.requires_grad}
    assert all("lora_" in name for name in trained if ".encoder." in name)
    fit(adapted, tmp_path / "adapter", steps=60).save_model()

    base = AutoModel.from_pretrained(tmp_path / "base")
    merged = PeftModel.from_pretrained(base, tmp_path / "adapter").merge_and_unload()
    merged.save_pretrained(tmp_path / "merged")
    assert plain(pipeline(model=str(tmp_path / "merged"))(SENTENCE)) == plain(RECORDS[0]["triples"])
