"""Gold goes through windows and tables and comes back, or the check says why not."""

import json

import pytest
from real_tokenizers import MULTILINGUAL, SENTENCEPIECE, WORDPIECE, real_tokenizer
from tiny import RECORDS, SENTENCE, quick_settings, record, tiny_config, tiny_tokenizer
from typer.testing import CliRunner

import tercet
from tercet.architectures import ARCHITECTURES
from tercet.cli.app import app
from tercet.core.windowing import Windower
from tercet.data import read_annotations
from tercet.training import checking
from tercet.training.examples.reach import OFF_TOKEN_EDGES, SECOND_TYPE, TOO_FAR_APART, TRIMMED
from tercet.training.examples.report import check_data
from tercet.training.examples.sizing import config_for


def check(data, name=None, model="spn", **options):
    annotations, model_class = read_annotations(data), ARCHITECTURES[model]
    tokenizer = real_tokenizer(name) if name else tiny_tokenizer()
    config = config_for(
        annotations.documents, model_class.config_class, tiny_config(), tokenizer, options
    )
    return check_data(annotations, config, tokenizer)


def with_spans(text, *triples):
    def at(start, end):
        return {"text": text[start:end], "start": start, "end": end}

    return [{"text": text, "triples": [[at(*s), "r", at(*o)] for s, o in triples]}]


CHEMICAL = "Velmarin binds 2-(4-chlorophenyl)-5-methyl-1,3-oxazole-4-carboxamide."
KOREAN = with_spans("한빛전자는 부산에 공장을 세웠다.", ((0, 4), (6, 8)))


@pytest.mark.parametrize("model", ARCHITECTURES)
@pytest.mark.parametrize(
    ("data", "name"),
    [
        (with_spans("鑫垚科技收购了犇淼物流。", ((0, 4), (7, 11))), WORDPIECE),
        (with_spans("星澜科技2031年推出X9Pro手机。", ((4, 9), (11, 16))), MULTILINGUAL),
        (with_spans("星澜科技2031年推出X9Pro手机。", ((4, 9), (11, 16))), SENTENCEPIECE),
        (KOREAN, MULTILINGUAL),
        (with_spans(CHEMICAL, ((0, 8), (15, 68))), WORDPIECE),
        (
            with_spans("Markets were calm. " * 200 + SENTENCE, ((3800, 3807), (3815, 3822))),
            WORDPIECE,
        ),
    ],
    ids=["unknown", "mixed", "mixed-pieces", "korean", "long-name", "long-text"],
)
def test_hard_texts_come_back_whole(data, name, model):
    report = check(data, name, model)
    assert (report.best_recall, report.lost) == (1.0, [])


def test_a_second_type_of_one_span_is_reported():
    norvane = {"text": "Norvane", "start": 0, "end": 7}
    triple = [norvane | {"type": "ORG"}, "acquired", "Teltrix"]
    report = check(
        [{"text": SENTENCE, "entities": [norvane | {"type": "BRAND"}], "triples": [triple]}]
    )
    assert [(lost.cause, lost.detail) for lost in report.lost] == [
        (SECOND_TYPE, "'Norvane' is ORG, not BRAND")
    ]
    assert report.best_recall == 1.0
    assert f"also lost, {SECOND_TYPE}: 1" in report.summary()


def test_unknown_tokens_get_a_warning():
    data = with_spans("鑫垚科技收购了犇淼物流。", ((0, 4), (7, 11)))
    assert "tokens are unknown to this encoder" in check(data, WORDPIECE).summary()
    assert "unknown" not in check(RECORDS, WORDPIECE).summary()


def test_a_token_across_an_edge_is_reported_and_never_widened():
    report = check(KOREAN, MULTILINGUAL, fine_tokens=False)
    assert (report.best_recall, report.lost_by_cause()) == (0.0, {OFF_TOKEN_EDGES: 1})


def test_nested_entities_survive_in_spn_and_are_reported_for_sdn():
    data = with_spans("青禾市立医院位于青禾市。", ((0, 6), (8, 11)), ((0, 3), (8, 11)))
    assert check(data, MULTILINGUAL, "spn").best_recall == 1.0
    (lost,) = check(data, MULTILINGUAL, "sdn").lost
    assert lost.cause == ARCHITECTURES["sdn"].shape_limit
    assert lost.detail == "('青禾市', 'r', '青禾市')"


def test_a_lost_entity_is_reported_though_it_is_in_no_triple():
    data = [RECORDS[1] | {"entities": [{"text": "Bank", "start": 28, "end": 32}]}]
    assert check(data, model="spn").lost == []
    report = check(data, model="sdn")
    assert (report.best_recall, [item.detail for item in report.lost]) == (1.0, ["'Bank'"])
    assert "also lost, entities in no triple" in report.summary()


def test_queries_size_themselves_and_too_few_are_reported():
    targets = list("cdfjklmpqswx") + list("CDFJ")
    data = [record("Norvane " + " ".join(targets), *(("Norvane", "r", t) for t in targets))]
    assert check(data).best_recall == 1.0
    forced = check(data, num_queries=10)
    assert forced.best_recall == 10 / 16
    assert "6 triples lost: more triples in one window than SPN has queries" in forced.summary()


def test_the_window_grows_to_hold_distant_arguments():
    data = [record("Norvane " + "calm " * 100 + "Orbis", ("Norvane", "r", "Orbis"))]
    assert (check(data).window_size, check(data).best_recall) == (128, 1.0)
    assert check(data, window_size=64).lost_by_cause() == {TOO_FAR_APART: 1}


def test_sentences_are_split_only_where_that_cuts_no_triple():
    across = record("Norvane grew. It bought Teltrix.", ("Norvane", "acquired", "Teltrix"))
    assert check(RECORDS).split_sentences
    assert check([*RECORDS * 5, across]).best_recall == 1.0
    assert check([across], split_sentences=True).lost_by_cause() == {TOO_FAR_APART: 1}


def test_command_names_the_line_of_each_lost_triple(tmp_path, tiny_encoder):
    rows = [*RECORDS, RECORDS[0], record(SENTENCE, ("Nor", "acquired", "Teltrix"))]
    path = tmp_path / "data.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    arguments = ["check", str(path), "--encoder", str(tiny_encoder)]
    text = CliRunner().invoke(app, arguments).stdout
    assert f"line 7: {OFF_TOKEN_EDGES}: ('Nor', 'acquired', 'Teltrix')" in text
    report = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert report["relations"] == {"acquired": 5, "based_in": 2}
    assert (report["repeated_texts"], report["negative_share"]) == (2, 1 / 7)
    assert report["best_recall"] == pytest.approx(6 / 7)


@pytest.mark.parametrize(
    ("file", "name", "least"),
    [
        ("webnlg/train.json", WORDPIECE, 0.995),
        ("duie/train.json", SENTENCEPIECE, 0.995),
        ("finred/train.sent", WORDPIECE, 0.98),
    ],
)
def test_public_data_is_within_reach(shared_data, file, name, least):
    assert check(shared_data / file, name).best_recall >= least


def test_gold_that_prediction_would_trim_is_reported():
    data = [*RECORDS, record(SENTENCE, ("Norvane", "acquired", "Teltrix."))]
    assert check(data).lost_by_cause() == {TRIMMED: 1}
    assert check(data, clean_names=False).lost == []


def test_a_stream_past_the_sizing_sample_is_checked_whole(tiny_encoder, monkeypatch):
    monkeypatch.setattr(checking, "SIZING_CHARACTERS", 30)
    targets = list("cdfjklmpqswxCDFJ")
    many = record("Norvane " + " ".join(targets), *(("Norvane", "sued", t) for t in targets))
    report = checking.check([*RECORDS, many], encoder=tiny_encoder)
    assert (report.texts, report.relations["sued"], report.best_recall) == (6, 16, 1.0)


def test_each_text_is_tokenised_once(tiny_encoder, tmp_path, monkeypatch):
    texts, tokenize = [], Windower.tokenize
    monkeypatch.setattr(Windower, "tokenize", lambda w, new: texts.extend(new) or tokenize(w, new))
    settings = quick_settings(tiny_encoder, epochs=1)
    tercet.train(RECORDS[1:], tmp_path, validation=RECORDS[:1] * 50, **settings)
    assert [texts.count(row["text"]) for row in RECORDS[1:]] == [1] * 4
