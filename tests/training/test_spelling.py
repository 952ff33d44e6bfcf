"""A model learns how its data spells, and stores no word of it."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import RECORDS, quick_settings, record, tiny_config, tiny_tokenizer

import tercet
from tercet.core.names import NameCleaner
from tercet.core.spellings import word_shape
from tercet.core.windowing import Windower
from tercet.data import read_annotations
from tercet.training.checking import check
from tercet.training.examples.reach import WIDENED
from tercet.training.examples.sizing import config_for
from tercet.training.loop.checkpoints import Checkpoint

FILLER = [record(f"Texas sued No{i}, today.", ("Texas", "sued", f"No{i}")) for i in range(30)]
SPELT = [
    record("Orbis Zrt. sued Wahoo! in May.", ("Orbis Zrt.", "sued", "Wahoo!")),
    record("Lark Zrt., of Texas, left Texas.", ("Lark Zrt.", "left", "Texas.")),
    record("Utah, he said, sued Lark.", ("Utah,", "sued", "Lark.")),
    record("Ohio, he said, sued Quimby's.", ("Ohio", "sued", "Quimby's")),
    *[record("Lark Assoc. sued Texas.", ("Lark Assoc.", "sued", "Texas"))] * 2,
    record("Lark owns 4417-1234-5678; so he said.", ("Lark", "owns", "4417-1234-5678;")),
    *FILLER,
]
WORDS = ["Zrt", "Wahoo", "Quimby", "Lark", "4417-", "0000-0000"]


def sized(records):
    documents = read_annotations(records).documents
    return config_for(documents, tercet.SPNConfig, tiny_config(), tiny_tokenizer(), {})


def cleaned(config, text, name):
    span = text.index(name), text.index(name) + len(name)
    return text[slice(*NameCleaner.for_model(config)(text, span, lambda: (0, len(text))))]


def test_names_keep_the_marks_that_the_datas_do():
    config = sized(SPELT)
    for name in ("Orbis Zrt.", "Wahoo!", "Quimby's", "4417-1234-5678;"):
        assert cleaned(config, f"It was {name}", name) == name
    assert cleaned(config, "Lark Assoc. sued.", "Lark Assoc.") == "Lark Assoc."
    assert cleaned(config, "It left Texas. Then it fell.", "Texas.") == "Texas"
    assert cleaned(config, "Iowa, he said, fell.", "Iowa,") == "Iowa"
    windower = Windower.for_model(tiny_tokenizer(), config)
    assert windower.breaks("Orbis Zrt. Europe left Texas. Orbis fell.") == [30]


@given(st.text(st.sampled_from("abBÉé字1-.'s!(+📈"), max_size=6))
def test_a_shape_is_its_own_shape_and_holds_no_letter_of_the_word(word):
    shape = word_shape(word)
    assert word_shape(shape) == shape
    assert set(shape.removesuffix("'s")) <= set("AaBb#.'!(")


def test_no_word_of_the_texts_reaches_a_models_files(tiny_encoder, tmp_path, monkeypatch):
    stored, save = [], Checkpoint.save

    def saving(self, *arguments):
        save(self, *arguments)
        stored.append(json.dumps(Checkpoint.identity_in(tmp_path)))

    monkeypatch.setattr(Checkpoint, "save", saving)
    tercet.train(SPELT, tmp_path, **quick_settings(tiny_encoder, epochs=1))
    stored += [p.read_text() for p in tmp_path.iterdir() if p.suffix in (".json", ".md")]
    assert [word for word in WORDS if word in "".join(stored)] == []


def test_an_older_models_words_work_and_are_not_handed_on(trained_model, tmp_path):
    old = shutil.copytree(trained_model, tmp_path / "old")
    config = json.loads((old / "config.json").read_text())
    config |= {"abbreviations": ["Zrt", "Assoc"], "marked_words": ["Wahoo!", "Quimby."]}
    (old / "config.json").write_text(json.dumps(config))
    for name in ("Lark Assoc.", "Quimby.", "Wahoo!"):
        assert cleaned(tercet.load(old).config, f"It was {name}", name) == name
    config = tercet.train(RECORDS, tmp_path / "new", encoder=old, epochs=1).model.config
    assert (config.abbreviations, config.marked_words) == (["Bbb"], ["Aaaaa!", "Aaaaaa."])


def cut(text, name):
    return record(text, (name, "r", text.split()[-1]))


@pytest.mark.parametrize(
    ("text", "found", "given"),
    [
        ("MV Sel61 sank.", "MV Sel6", "MV Sel61"),
        ("Korval Lines sank.", "val Line", "Korval Lines"),
        ("Cafe\u0301 sank.", "Cafe", "Cafe\u0301"),
        ("Orbis-Teltrix fell.", "Orbis", "Orbis"),
        ("Orbis¹ fell.", "Orbis", "Orbis"),
        ("한빛전자는 부산에 있다.", "한빛전자", "한빛전자"),
        ("星澜科技2031年推出X9Pro手机。", "X9Pro", "X9Pro"),
        ("トヨタは東京にある。", "東京", "東京"),
    ],
)
@pytest.mark.parametrize("older", [{}, {"word_cuts": None, "clean_names": False}])
def test_a_name_is_whole_words(text, found, given, older):
    config = sized(RECORDS)
    config.update(older)
    assert cleaned(config, text, found) == given


def test_a_name_cuts_a_word_only_as_the_datas_names_commonly_do(tiny_encoder):
    finnish = cut("Orbisin omistaa Norvane", "Orbis")
    config = sized([finnish, *RECORDS])
    assert cleaned(config, "Teltrixin osti Orbis.", "Teltrix") == "Teltrix"
    assert cleaned(config, "MV Sel61 sank.", "MV Sel6") == "MV Sel61"
    report = check([finnish, *RECORDS * 30], encoder=tiny_encoder)
    assert report.lost_by_cause() == {WIDENED: 1}


def test_numbered_names_stay_apart(trained_spn):
    """SPN, since the tiny SDN tags no name that it has not seen."""
    texts = [f"Norvane bought Teltrix{number}." for number in range(60, 70)]
    found = tercet.load(trained_spn)(texts, threshold=0.05, return_entities=True)
    names = [{e["text"] for e in row["entities"] if "trix" in e["text"]} for row in found]
    assert any(names)
    assert all(
        name.endswith(text[-10:-1]) for text, own in zip(texts, names, strict=True) for name in own
    )


def test_the_weights_follow_the_umask(tiny_encoder, tmp_path):
    before = os.umask(0o027)
    try:
        extract = tercet.train(RECORDS, tmp_path / "a", **quick_settings(tiny_encoder, epochs=1))
        extract.model.save_pretrained(tmp_path / "b")
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*/*")} == {0o640}
