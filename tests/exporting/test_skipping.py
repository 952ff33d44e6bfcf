"""`tercet export --corpus`: exits that are fitted to a sample, and the audit that watches them."""

import json
import random
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from tiny import RECORDS, SMALL_HEADS, quick_settings, save_tiny_encoder
from typer.testing import CliRunner

import tercet
from tercet import TercetError
from tercet.architectures import ARCHITECTURES
from tercet.cli.app import app
from tercet.core.windowing import Window
from tercet.corpus.chunks import CHUNK_DOCUMENTS
from tercet.exporting import answers, conversion, exits
from tercet.exporting.answers import FOLDS, Answer
from tercet.exporting.cuts import Cutter
from tercet.exporting.stages import save_stages
from tercet.runtime.audit import Audit, is_checked
from tercet.runtime.graphs import OnnxBackend
from tercet.runtime.manifest import Manifest

NAMES, PLACES = ["Norvane", "Teltrix", "Orbis", "Marlowe Bank"], ["Aldport", "Marlow"]


def news(count, seed, stating=0.25):
    """Distinct texts of one sentence, of which this share states something."""
    choose, texts = random.Random(seed), {}
    while len(texts) < count:
        (one, other), place = choose.sample(NAMES, 2), choose.choice(PLACES)
        facts = [f"{one} bought {other}", f"{one} is based in {place}"]
        start = choose.choice(facts) if choose.random() < stating else "Markets were calm"
        texts[" ".join([start, *choose.choices("abcdefghij", k=choose.randint(1, 4))]) + "."] = None
    return list(texts)


SAMPLE, OTHER = news(1200, seed=0), news(1200, seed=1)


def facts(results):
    return {
        (at, t["subject"]["start"], t["relation"], t["object"]["start"])
        for at, triples in enumerate(results)
        for t in triples
    }


@pytest.fixture(autouse=True)
def untimed(monkeypatch):
    """A tiny encoder is quicker than its probes."""
    monkeypatch.setattr(exits, "LEAST_SPEED", 0)


@pytest.fixture(scope="module")
def plain(trained_model, tmp_path_factory):
    return tercet.load(tercet.export(trained_model, tmp_path_factory.mktemp("plain"), int8=True))


@pytest.fixture(scope="module")
def fitted(trained_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    (folder / "sample.csv").write_text("\n".join(["id,body", *(f"1,{text}" for text in SAMPLE)]))
    arguments = ["--int8", "--corpus", folder / "sample.csv", "--text-field", "body"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exits, "LEAST_SPEED", 0)
        command = ["export", trained_model, *arguments, "--output", folder / "export"]
        result = CliRunner().invoke(app, list(map(str, command)))
    assert result.exit_code == 0, result.exception
    return folder / "export"


def edited(fitted, tmp_path, change):
    folder = shutil.copytree(fitted, tmp_path / "export")
    manifest = json.loads((folder / "export.json").read_text())
    change(manifest)
    (folder / "export.json").write_text(json.dumps(manifest))
    return folder


def blind(manifest):
    """As on text that the probes make nothing of: every window leaves."""
    manifest["skipping"]["cuts"] = np.ones_like(manifest["skipping"]["cuts"]).tolist()


def test_it_skips_much_and_keeps_the_triples_of_other_texts(fitted, plain):
    extract, expected = tercet.load(fitted), facts(plain(OTHER))
    found = facts(extract(OTHER))
    assert found <= expected
    assert len(found) >= 0.99 * len(expected) > 100
    assert extract.counts["windows skipped"] > 0.3 * len(OTHER)
    assert not extract.remarks()
    counts = extract.counts.copy()
    assert (facts(extract(OTHER)), extract.counts) == (found, counts), "repeats need no probe"


def test_what_was_measured_is_stored_in_a_format_that_older_releases_refuse(fitted, plain):
    skipping = Manifest.read(fitted).skipping
    assert sum(skipping.triples.values()) == len(facts(plain(SAMPLE)))
    assert sum(skipping.kept.values()) >= 0.99 * sum(skipping.triples.values())
    assert json.loads((fitted / "export.json").read_text())["format_version"] == 3


def test_without_a_corpus_the_manifest_is_as_older_releases_read_it(exported_model):
    manifest = json.loads((exported_model / "export.json").read_text())
    assert (manifest["format_version"], "skipping" in manifest) == (2, False)


def test_a_result_does_not_depend_on_the_texts_beside_it(fitted):
    together = tercet.load(fitted)(OTHER, return_entities=True)
    alone = tercet.load(fitted)
    for text, expected in list(zip(OTHER, together, strict=True))[:200]:
        record = alone(text, return_entities=True)
        assert record["entities"] == expected["entities"]
        assert facts([record["triples"]]) == facts([expected["triples"]])
    assert alone(["", " "]) == [[], []]


def test_the_bundled_code_skips_too(fitted):
    code = "import sys; sys.modules.update(dict.fromkeys(['tercet', 'torch', 'onnx']))\n"
    code += "import json, tercet_onnx; extract = tercet_onnx.load()\n"
    code += "print(json.dumps([extract(sys.argv[1:]), extract.counts]))"
    printed = subprocess.check_output([sys.executable, "-c", code, *OTHER[:50]], cwd=fitted)
    extract = tercet.load(fitted)
    assert json.loads(printed) == [extract(OTHER[:50]), extract.counts]
    assert extract.counts["windows skipped"]


def test_the_audit_stops_skipping_that_loses_triples(fitted, plain, tmp_path, caplog):
    extract = tercet.load(edited(fitted, tmp_path, blind))
    assert facts(extract(OTHER)) == facts(plain(OTHER))
    assert "skipping was stopped" in caplog.text
    skipped = extract.counts["windows skipped"]
    assert facts(extract(SAMPLE[:20])) == facts(plain(SAMPLE[:20]))
    assert extract.counts["windows skipped"] == skipped
    [remark] = tercet.load(fitted).remarks(extract.counts)
    assert "`corpus`" in remark


def test_a_doubt_changes_no_result_and_is_settled_over_several_calls(fitted, plain, tmp_path):
    extract = tercet.load(edited(fitted, tmp_path, blind))
    stating = [text for text, triples in zip(OTHER, plain(OTHER), strict=True) if triples]
    checked = [text for text in stating if is_checked(*extract.windower([text]))]
    unchecked = [text for text in stating if text not in checked]
    assert not any(extract(unchecked[:20]))
    assert extract(checked[0])
    assert [bool(extract(text)) for text in unchecked[20:27]] == [False] * 4 + [True] * 3
    assert all(extract(unchecked[:20])), "what was skipped is no longer remembered"


def test_another_workers_alarm_stops_skipping_here_too(fitted, plain, tmp_path):
    extract = tercet.load(edited(fitted, tmp_path, blind))
    texts = [text for text in OTHER[:20] if not is_checked(*extract.windower([text]))]
    assert not any(extract(texts))
    extract.counts["audits failed"] = 1
    assert facts(extract(texts)) == facts(plain(texts)) != set()


def test_a_job_that_goes_on_after_an_alarm_skips_no_more_and_repeats_it(
    fitted, plain, tmp_path, caplog
):
    folder, output = edited(fitted, tmp_path, blind), tmp_path / "found.jsonl"
    last = [text for text in SAMPLE[:20] if not is_checked(*plain.windower([text]))]
    texts = [*OTHER[:CHUNK_DOCUMENTS], *last]
    lines = tercet.predict(folder, texts, output).read_text().splitlines(keepends=True)
    state = Path(f"{output}.state")
    state.write_text("".join(state.read_text().splitlines(keepends=True)[:2]))
    output.write_text("".join(lines[:CHUNK_DOCUMENTS]))
    caplog.clear()
    caplog.set_level("INFO", "tercet")
    records = map(json.loads, tercet.predict(folder, texts, output).read_text().splitlines())
    assert facts(record["triples"] for record in records) == facts(plain(texts))
    assert "already holds 512" in caplog.text
    assert "skipping was stopped" in caplog.text


def test_a_dearth_of_triples_raises_a_doubt_before_any_checked_window_does(fitted, plain, tmp_path):
    extract = tercet.load(edited(fitted, tmp_path, blind))
    texts = [text for text in OTHER[:300] if not is_checked(*extract.windower([text]))]
    assert facts(extract(texts)) == facts(plain(texts)) != set()


def test_the_loss_of_one_relation_is_not_hidden_by_the_others():
    (audit := Audit(0.1, 2)).weigh(np.array([1000, 40, 1040]), np.array([0, 6, 6]))
    assert audit.has_failed


@pytest.mark.parametrize("holding", [20, 400])
def test_text_that_truly_holds_fewer_or_more_triples_is_doubted_once(holding):
    audit, doubts = Audit(0.1, 1), 0
    for _ in range(100):
        audit.watch(1000, holding)
        if audit.in_doubt:
            doubts += 1
            audit.weigh(200, 0)
    assert (doubts, audit.in_doubt, audit.has_failed) == (1, False, False)


@pytest.mark.parametrize(("loss", "least", "most"), [(0.003, 0, 1), (0.05, 180, 200)])
def test_the_audit_tells_a_usual_loss_from_a_high_one(loss, least, most):
    generator, failed = np.random.default_rng(0), 0
    for _ in range(200):
        (audit := Audit(0.1, 1)).in_doubt = True
        while audit.in_doubt and not audit.has_failed:
            lost = generator.binomial(50, loss)
            audit.weigh(50 - lost, lost)
        failed += audit.has_failed
    assert least <= failed <= most


def test_nothing_is_skipped_below_the_fitted_threshold(fitted, plain, tmp_path):
    def change(manifest):
        blind(manifest)
        manifest["config"]["threshold"] = 0.01

    extract = tercet.load(edited(fitted, tmp_path, change))
    assert facts(extract(OTHER[:50])) == facts(plain(OTHER[:50], threshold=0.01))
    assert not extract.counts


def test_as_a_teacher_it_skips_nothing(fitted, tiny_encoder, tmp_path):
    teacher, settings = tercet.load(fitted), quick_settings(tiny_encoder, epochs=1)
    tercet.train(None, tmp_path, teacher=teacher, unlabelled=OTHER[:50], **settings)
    assert not teacher.counts["windows skipped"]
    teacher(OTHER[50:150])
    assert teacher.counts["windows skipped"]


def test_evaluate_scores_what_skipping_gives(fitted, plain, tmp_path):
    scores = tercet.evaluate(edited(fitted, tmp_path, blind), RECORDS)
    assert scores["recall"] < tercet.evaluate(plain, RECORDS)["recall"]


@pytest.mark.parametrize("name", ["probe-1.onnx", "model-2.onnx"])
def test_a_missing_stage_or_probe_is_named(fitted, tmp_path, name):
    (folder := shutil.copytree(fitted, tmp_path / "export")).joinpath(name).unlink()
    with pytest.raises(TercetError, match=f"lacks {name}"):
        tercet.load(folder)


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [(SAMPLE[:100] * 12, r"too small: the model finds \d\d triples"), (["", "1"], "has no text")],
)
def test_a_sample_that_is_too_small_is_refused(trained_model, tmp_path, corpus, cause):
    with pytest.raises(TercetError, match=cause):
        tercet.export(trained_model, tmp_path / "export", corpus=corpus)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stating", [0.25, 1])
def test_without_a_gain_it_says_so_and_skips_nothing(
    trained_spn, fitted, tmp_path, caplog, monkeypatch, stating
):
    monkeypatch.setattr(exits, "LEAST_SPEED", np.inf if stating < 1 else 0)
    folder = shutil.copytree(fitted, tmp_path / "export")
    texts = news(1500 if stating < 1 else 600, 0, stating)
    if stating == 1:
        texts = [
            text
            for text, found in zip(texts, tercet.load(trained_spn)(texts), strict=True)
            if found
        ]
    tercet.export(trained_spn, folder, corpus=texts, overwrite=True)
    assert "skips nothing" in caplog.text
    assert [path.name for path in folder.glob("*.onnx")] == ["model.onnx"]
    assert Manifest.read(folder).skipping is None


def test_of_a_large_sample_only_the_near_windows_are_kept_past_the_first(plain, monkeypatch):
    monkeypatch.setattr(answers, "FIRST_TOKENS", 1)
    monkeypatch.setattr(answers, "MOST_TOKENS_READ", 30_000)
    texts = news(9000, 0, stating=0.1)
    read = answers.read_sample(plain, texts)
    later = [answer for answer in read if not answer.is_typical]
    assert 0 < len(later) < len(read) < len(texts) / 2
    assert all(answer.nearness.max() >= answers.NEAR for answer in later)


def choose_cuts(nearness, scores):
    tokens = np.zeros(10)
    window = Window(0, tokens, tokens, tokens, tokens, range(10))
    rows = [
        Answer(window, at % FOLDS, True, [], (near >= 1).astype(int), near, tokens)
        for at, near in enumerate(nearness)
    ]
    return Cutter(rows, scores[None]).choose([0], layers=6)


def test_a_rare_relation_gets_a_cut_of_its_own():
    """Its probe scores it low everywhere, as one does that has seen little of a relation."""
    nearness = np.zeros((4000, 2))
    nearness[:400, 0], nearness[400:403, 1], nearness[403:460, 1] = 1, 1, 0.2
    noise = np.random.default_rng(0).normal(0, 0.2, nearness.shape)
    choice = choose_cuts(nearness, scores := np.where(nearness > 0, [-1, -5], -9) + noise)
    assert choice.kept.tolist() == [400, 3]
    assert (scores >= choice.cuts).any(1).tolist() == [True] * 460 + [False] * 3540


def test_one_freak_in_a_large_sample_does_not_hold_an_exit_shut():
    nearness = np.zeros((4000, 1))
    nearness[:400] = 1
    scores = np.where(nearness > 0, -1.0, -5.0)
    scores[0] = -9
    choice = choose_cuts(nearness, scores)
    assert choice.kept.tolist() == [399]
    assert (scores >= choice.cuts).sum() == 399


def slow(family):
    return pytest.param(family, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "family", ["deberta-v2", *map(slow, ["roberta", "distilbert", "modernbert", "mpnet"])]
)
def test_stages_give_what_the_whole_graph_does_and_share_no_layer(family, tmp_path, monkeypatch):
    def cut(graph, depths, pipeline, *_):
        batch = pipeline.extractor.batch(pipeline.extractor.windower(SAMPLE[:5]))
        for name, at in (("whole", []), ("stages", depths)):
            (tmp_path / name).mkdir()
            paths = save_stages(graph, at, tmp_path / name)
            nodes = [node.op_type for path in paths for node in onnx.load(path).graph.node]
            scores = OnnxBackend(paths)(batch, 0).scores
            seen.append((nodes.count("LayerNormalization"), scores.tolist()))

    seen, encoder = [], save_tiny_encoder(tmp_path / "encoder", family)
    model = ARCHITECTURES["spn"].from_encoder(encoder, ["acquired"], **SMALL_HEADS["spn"])
    model.save_pretrained(tmp_path / "model")
    monkeypatch.setattr(conversion, "fit_exits", cut)
    tercet.export(tmp_path / "model", tmp_path / "export", corpus=SAMPLE[:5])
    assert seen[1] == (seen[0][0], pytest.approx(seen[0][1], abs=1e-5))


def test_a_model_that_links_mentions_skips_nothing(tiny_encoder, tmp_path, caplog):
    options = SMALL_HEADS["spn"] | {"coreference": True}
    model = ARCHITECTURES["spn"].from_encoder(tiny_encoder, ["acquired"], **options)
    model.save_pretrained(tmp_path / "model")
    folder = tercet.export(tmp_path / "model", tmp_path / "export", corpus=SAMPLE[:5])
    assert "links mentions" in caplog.text
    assert Manifest.read(folder).skipping is None


def test_the_benchmark_counts_what_is_lost(fitted, plain, trained_model, tmp_path, capsys):
    main = runpy.run_path(Path(__file__).parents[2] / "scripts/benchmark_skipping.py")["main"]
    (corpus := tmp_path / "texts.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    exports = [plain.source.name, str(edited(fitted, tmp_path, blind))]
    main([str(corpus), *exports, "--bare", str(trained_model), "--repeats", "--rounds=1"])
    rows = json.loads(capsys.readouterr().out)
    whole, skipping = (rows[name] for name in exports)
    assert whole["triples"] - skipping["triples"] == sum(skipping["lost"].values()) > 0
    assert len(rows) == 6
