"""The benchmarks of features and of the server run. Nothing here asserts a speed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from cores import needs_linux
from tiny import SENTENCE
from tiny_schema import save_tiny_schema

ROOT = Path(__file__).parents[2]
EXPORT = ROOT / "tests" / "released" / "54edf88" / "runtime" / "export"
pytestmark = needs_linux


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "corpus.jsonl").write_text(f'{{"text": "{SENTENCE} Markets were calm."}}')
    return path


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def rows(*arguments):
    done = script("benchmark_features.py", "--items=20", *arguments)
    assert done.returncode == 0, done.stderr
    return [tuple(line[2:].split(" | ")[:2]) for line in done.stdout.splitlines()[2:]]


def test_each_way_gives_a_row(corpus):
    inputs = f"--export={EXPORT}", f"--corpus={corpus}"
    assert rows("export", "score", *inputs, "--ways", "json", "command", "server") == [
        ("export, 20 articles", "command"),
        ("export, 20 articles", "server"),
        ("score, 20 records", "json"),
        ("score, 20 records", "command"),
    ]
    assert "lacks an input" in script("benchmark_features.py", "torch", *inputs).stderr


@pytest.mark.slow
def test_every_way_runs(corpus, trained_model, tiny_encoder, tmp_path):
    for form, name in (("pdf-chromium", "annual-report.pdf"), ("html", "news.html")):
        (tmp_path / form).mkdir()
        (tmp_path / form / name).symlink_to(ROOT / "docs" / "example" / name)
    models = {"export": EXPORT, "model": trained_model, "schema": save_tiny_schema(tmp_path)}
    inputs = models | {"corpus": corpus, "printed": tmp_path, "encoder": tiny_encoder}
    found = rows(*(f"--{name}={value}" for name, value in inputs.items()))
    assert len({feature for feature, _ in found}) == 11


def test_the_servers_memory_is_watched(corpus):
    done = script("benchmark_serving.py", EXPORT, corpus, "--requests=200")
    assert done.stdout.splitlines()[-1].split()[:2] == ["200", "requests"], done.stderr
