"""The README's example, the quick start and the notebook, as written and on the stock models."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

import tercet
from tercet.cli.app import app
from tercet.training.default_encoder import FAST_ENCODER

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def test_the_readme_shows_what_its_command_gives():
    Path("schema.yaml").write_text(blocks("README.md", "yaml")[0])
    Path("news.txt").write_text(blocks("README.md", "text")[0], encoding="utf-8")
    command = re.search(r"^tercet (.*)", blocks("README.md", "sh")[0], re.M)[1]
    assert CliRunner().invoke(app, command).exit_code == 0
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    shown = re.findall(r"^\| ([^|]+) \| (\w+) \| ([^|]+) \| (0\.\d\d) \|$", readme, re.M)
    found = tercet.to_pandas("triples.jsonl")
    assert shown
    assert [list(row[:3]) for row in shown] == found.iloc[:, :3].to_numpy().tolist()
    # The processor's kind of arithmetic moves a score a little.
    assert [float(row[3]) for row in shown] == pytest.approx(list(found.score), abs=0.05)


def test_the_quick_start_prints_what_it_shows_and_trains_a_model(tiny_encoder, capsys):
    shutil.copytree(tiny_encoder, FAST_ENCODER)  # A folder of that name stands in for the Hub's.
    sentences = (ROOT / "tercet/demo/train.jsonl").read_text().splitlines(keepends=True)[:16]
    Path("corpus.jsonl").write_text("".join(sentences))
    exec("\n".join(blocks("docs/quickstart.md", "python")), {})
    assert capsys.readouterr().out == "".join(blocks("docs/quickstart.md", "text"))
    assert "acquired" in json.loads(Path("runs/fast/config.json").read_text())["relations"]
    assert len(Path("triples.jsonl").read_text().splitlines()) == len(sentences)


def test_the_notebook_draws_a_linked_graph(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples/texts_to_graph.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells), "store the notebook without its outputs"
    NotebookClient(notebook).execute()
    assert any("image/png" in output.get("data", {}) for cell in cells for output in cell.outputs)
    assert "Maria Lopez | leads | Halden Foods\n" in "".join(o.text for o in cells[-1].outputs)
