"""The default encoder follows the language, the data's size and the device."""

import pytest
from tiny import RECORDS, SMALL_HEADS

import tercet
from tercet.core.document import Document
from tercet.training import default_encoder as choices
from tercet.training.default_encoder import (
    BASE_ENCODER,
    FAST_ENCODER,
    FAST_MULTILINGUAL_ENCODER,
    MULTILINGUAL_ENCODER,
    SMALL_ENCODER,
    default_encoder,
    student_encoder,
)

ENGLISH = "Norvane, which is based in Aldport, bought Teltrix from its founders last spring."
DUTCH = "Norvane, dat in Aldport is gevestigd, was in het voorjaar de koper van Teltrix."
KOREAN = "한빛전자는 부산에 공장을 세웠다."


@pytest.mark.parametrize(
    ("text", "count", "on_cpu", "expected"),
    [
        (ENGLISH, 100, True, BASE_ENCODER),
        (ENGLISH, 10_000, True, SMALL_ENCODER),
        (ENGLISH, 10_000, False, BASE_ENCODER),
        ("Norvane bought Teltrix.", 5, True, BASE_ENCODER),
        (DUTCH, 100, True, MULTILINGUAL_ENCODER),
        (KOREAN, 1, True, MULTILINGUAL_ENCODER),
        (KOREAN, 10_000, True, MULTILINGUAL_ENCODER),
    ],
)
def test_the_choice(text, count, on_cpu, expected):
    assert default_encoder([Document(text)] * count, on_cpu)[0] == expected


def test_a_few_foreign_names_leave_a_corpus_english():
    assert student_encoder([*[ENGLISH] * 20, "José Müller left Škoda."]) == FAST_ENCODER
    assert student_encoder([DUTCH] * 30) == FAST_MULTILINGUAL_ENCODER


def test_a_run_with_no_option_takes_the_default(tmp_path, tiny_encoder, monkeypatch, caplog):
    monkeypatch.setattr(choices, "BASE_ENCODER", str(tiny_encoder))
    with caplog.at_level("INFO", "tercet"):
        tercet.train(RECORDS, tmp_path, validation=RECORDS, epochs=1, config=SMALL_HEADS["spn"])
    assert f"The encoder is {tiny_encoder}, the default for English on a" in caplog.text
