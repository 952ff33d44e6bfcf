"""What importing Tercet, or starting its command, loads. Each test needs a fresh process."""

import json
import subprocess
import sys

import pytest
from tiny import RECORDS

SLOW_TO_IMPORT = {"torch", "transformers", "datasets", "evaluate", "huggingface_hub", "scipy"}

REGISTERED = """
from transformers import AutoConfig, AutoModel
from transformers.pipelines import get_supported_tasks
assert "triple-extraction" in get_supported_tasks()
for name in ("tercet-spn", "tercet-sdn"):
    config = AutoConfig.for_model(name, encoder_config={"num_hidden_layers": 1, "vocab_size": 9})
    assert type(AutoModel.from_config(config)).__module__.startswith("tercet.")
"""

# The first import that `wanted` picks meets a Ctrl-C. The rest is what the installed command runs.
INTERRUPTED = """
import signal, sys
pending = [signal.SIGINT]
def interrupt(event, arguments):
    if event == "import" and pending and (lambda package: {wanted})(arguments[0].split(".")[0]):
        signal.raise_signal(pending.pop())
sys.addaudithook(interrupt)
from tercet.__main__ import main
main()
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    "imports",
    [
        "import transformers, tercet",
        "import tercet; from transformers import pipeline",
        "import tercet.architectures",
        "from tercet import SPNConfig",
        # These look for transformers, and then import it while they are half loaded themselves.
        "import tercet, evaluate",
        "import tercet, peft",
    ],
)
def test_the_models_are_registered_in_any_order_of_imports(imports):
    result = python("-c", imports + REGISTERED)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "convert records.jsonl",
        "score records.jsonl records.jsonl",
        "graph records.jsonl --format graphml --output graph.graphml",
        "report records.jsonl --gold records.jsonl --output report.html",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_that_needs_no_model_imports_nothing_slow(command, tmp_path):
    (tmp_path / "records.jsonl").write_text("".join(json.dumps(r) + "\n" for r in RECORDS))
    result = python("-X", "importtime", "-m", "tercet", *command.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr[-1000:]
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    needed = {"scipy"} if command.startswith("report") else set()  # It lays out the graph.
    assert imported & SLOW_TO_IMPORT <= needed
    if command.startswith(("--help", "convert")):
        assert not imported & {"pyarrow", "duckdb"}
    if not command.startswith(("score", "report")):
        assert "numpy" not in imported
    assert not imported & {"wrapt", "yaml"}


@pytest.mark.parametrize(
    "wanted",
    ["package not in {'tercet', *sys.stdlib_module_names}", "package in ('torch', 'transformers')"],
    ids=["at the first library", "while a command loads its model's libraries"],
)
def test_ctrl_c_during_start_up_gives_no_traceback(wanted, tmp_path):
    (tmp_path / "records.jsonl").write_text(json.dumps(RECORDS[0]))
    code = INTERRUPTED.format(wanted=wanted)
    result = python("-c", code, "check", "records.jsonl", cwd=tmp_path)
    assert (result.returncode, result.stderr.strip()) == (130, "")
