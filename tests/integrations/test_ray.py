import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from scripted import ScriptedBackend, scripted_extractor
from tiny import SENTENCE, plain
from tiny_schema import save_tiny_schema

import tercet
from tercet.corpus.chunks import CHUNK_DOCUMENTS
from tercet.corpus.predict import predict
from tercet.errors import TercetError
from tercet.graph.building import build_graph
from tercet.integrations.arrow import SCHEMA
from tercet.storage.job_state import is_unfinished

pytestmark = pytest.mark.slow
CPUS = 3
KINDS = ["exported_model", "trained_model", "tiny_schema"]
BOUGHT = {("Norvane", "acquired", "Teltrix")}


@pytest.fixture(scope="module")
def ray():
    """A Ray of this machine alone, which listens on the loopback and asks nothing of any host."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks the clouds' metadata addresses where it is, statistics or no.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps to the loopback anywhere.
        # By default its workers give way to every other process, and eight start for one file.
        patch.setenv("RAY_worker_niceness", "0")
        patch.setenv("RAY_DATA_PARQUET_FOOTER_NUM_ACTORS", "1")
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        assert "ray" not in sys.modules, "Ray reads these settings as it is imported"
        ray = pytest.importorskip("ray")
        memory = {"object_store_memory": 2**28, "_temp_dir": home}
        ray.init("local", num_cpus=CPUS, num_gpus=1, include_dashboard=False, **memory)
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        yield ray
        ray.shutdown()


def dying_backend(marker):
    """Kills the first actor that comes to its third batch. Ray pickles a local class by value."""

    class Backend(ScriptedBackend):
        calls = 0

        def __call__(self, *arguments):
            self.calls += 1
            if self.calls == 3 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().__call__(*arguments)

    return Backend()


def test_each_document_comes_once_although_an_actor_is_killed(ray, tmp_path):
    from tercet.integrations.ray import extract_triples

    texts = ["Calm."] * 100 + [SENTENCE] * 298 + [None, "POISON"]
    pq.write_table(pa.table({"id": range(400), "text": texts}), tmp_path / "corpus.parquet")
    extract = scripted_extractor(dying_backend(tmp_path / "killed"))
    corpus = ray.data.read_parquet(tmp_path / "corpus.parquet")
    records = extract_triples(corpus, extract, actors=2, batch_documents=40)
    records.write_parquet(str(tmp_path / "records"), mode="error")

    assert (tmp_path / "killed").exists()
    files = list((tmp_path / "records").iterdir())
    assert all(pq.read_schema(file).equals(SCHEMA) for file in files)
    rows = sorted(pq.read_table(files).to_pylist(), key=lambda row: int(row["id"]))
    assert [row["id"] for row in rows] == [str(number) for number in range(400)]
    assert [plain(row["triples"]) for row in rows] == [set()] * 100 + [BOUGHT] * 298 + [set()] * 2
    assert [row["id"] for row in rows if row["error"]] == ["398", "399"]

    build_graph(tmp_path / "records", output=tmp_path / "graph.graphml")
    ((*_, edge),) = networkx.read_graphml(tmp_path / "graph.graphml").edges(data=True)
    assert (edge["relation"], edge["count"]) == ("acquired", 298)


def test_actors_for_every_cpu_leave_one_to_read_and_write_with(ray, tmp_path):
    from tercet.integrations.ray import extract_triples

    pq.write_table(pa.table({"text": [SENTENCE] * 400}), tmp_path / "corpus.parquet")
    corpus = ray.data.read_parquet(tmp_path / "corpus.parquet")
    records = extract_triples(corpus, scripted_extractor(), actors=CPUS, batch_documents=10)
    records.write_parquet(str(tmp_path / "records"))
    assert pq.read_table(tmp_path / "records").num_rows == 400


@pytest.mark.parametrize("cpus", [CPUS - 1, CPUS])
def test_a_cluster_with_no_room_for_one_actor_is_named(ray, cpus, caplog):
    from tercet.integrations.ray import extract_triples

    extract_triples(ray.data.range(1), scripted_extractor(), cpus=cpus)
    assert (f"until Ray has {cpus + 1} CPUs" in caplog.text) == (cpus == CPUS)


def test_bad_json_lines_become_error_rows(ray, tmp_path):
    from tercet.integrations.ray import extract_triples, read_corpus

    def line(**row):
        return json.dumps(row).encode() + b"\r\n"

    first, second = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    first.write_bytes(b"\xef\xbb\xbf" + line(id="a", text=SENTENCE, year="\ud83d") + b'{"id": \n')
    second.write_bytes(line(id=7, text="1984", year=2031) + b'{"id": "c", "text": "caf\xe9"}\n')
    corpus = read_corpus([first, second], keep_fields=["year"])
    records = extract_triples(corpus, scripted_extractor(), actors=1).take_all()

    rows = {row["id"]: row for row in records}
    assert sorted(row["id"] for row in records) == [f"{first}, line 2", "7", "a", "c"]
    assert plain(rows["a"]["triples"]) == BOUGHT
    assert [json.loads(rows[key]["fields"])["year"] for key in "a7"] == ["\ud83d", 2031]
    assert (rows["7"]["text"], rows["7"]["error"]) == ("1984", None)
    assert rows["c"]["error"].startswith(f"{second}, line 2: not valid text")
    assert "JSON" in rows[f"{first}, line 2"]["error"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_actor_loads_the_model_itself(ray, kind, request):
    from tercet.integrations.ray import extract_triples

    extract = tercet.load(request.getfixturevalue(kind))
    corpus = ray.data.from_arrow(pa.table({"text": [SENTENCE]}))
    [row] = extract_triples(corpus, extract, actors=1).take_all()
    assert plain(row["triples"]) == plain(extract(SENTENCE)) != set()


def test_a_gpu_goes_to_the_actor_that_asked_for_it(ray, trained_model):
    """The cluster's GPU is only a number, so an actor that really tries to use it must fail."""
    from tercet.integrations.ray import extract_triples

    if torch.cuda.is_available():
        pytest.skip("this machine has a real GPU")
    corpus = ray.data.from_arrow(pa.table({"text": [SENTENCE]}))
    with pytest.raises(Exception, match="cannot run on cuda"):
        extract_triples(corpus, tercet.load(trained_model, device="cpu"), gpus=1).take_all()
    with pytest.raises(TercetError, match="a Ray worker failed: cannot run on cuda"):
        predict(trained_model, [SENTENCE], ray=True)


def test_a_job_goes_on_after_its_driver_is_killed(ray, exported_model, tmp_path):
    rows = [{"text": SENTENCE + " Calm." * (n % 7)} for n in range(6 * CHUNK_DOCUMENTS)]
    corpus, output = tmp_path / "corpus.jsonl", tmp_path / "records.jsonl"
    corpus.write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [sys.executable, "-m", "tercet", "predict", exported_model, corpus, "--ray"]
    command += ["--output", output]
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    with subprocess.Popen(command, env=environment) as driver:
        while driver.poll() is None and not (output.exists() and output.stat().st_size):
            time.sleep(0.02)
        driver.kill()
    assert is_unfinished(output)

    rerun = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert rerun.returncode == 0, rerun.stderr
    assert f"A worker runs {exported_model} on cpu" in rerun.stderr
    assert output.read_bytes() == predict(exported_model, corpus, tmp_path / "alone").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_the_nodes_read_a_folders_documents(ray, kind, request, tmp_path, monkeypatch):
    model = tercet.load(request.getfixturevalue(kind), device="cpu")
    shutil.copytree(Path(__file__).parents[2] / "docs" / "example", tmp_path / "folder")
    (tmp_path / "folder" / "damaged.pdf").write_text("x")
    monkeypatch.chdir(tmp_path)
    expected = predict(model, "folder")
    assert [bool(record["text"]) for record in expected] == [True, False, True, True]
    assert predict(model, "folder", ray=True) == expected


def test_a_type_that_no_node_found_is_named(ray, tmp_path, caplog):
    schema = save_tiny_schema(tmp_path)
    predict(schema, [SENTENCE, "Markets were calm."], ray=True, device="cpu")
    assert "Nothing of the type" not in caplog.text
    predict(schema, ["Markets were calm."] * 3, ray=True, device="cpu")
    assert re.search("Nothing of the type ORG .* in 3 sentences", caplog.text)


def test_rays_checkpoints_let_a_stopped_dataset_go_on(ray, tmp_path, monkeypatch):
    from ray.data.checkpoint import CheckpointConfig

    from tercet.integrations.ray import extract_triples

    ids = [f"n{number}" for number in range(200)]
    pq.write_table(pa.table({"id": ids, "text": [SENTENCE] * 200}), tmp_path / "corpus.parquet")
    checkpoints = CheckpointConfig("id", str(tmp_path / "done"), delete_checkpoint_on_success=False)
    monkeypatch.setattr(ray.data.DataContext.get_current(), "checkpoint_config", checkpoints)

    def run(rows):
        corpus = ray.data.read_parquet(tmp_path / "corpus.parquet").limit(rows)
        records = extract_triples(corpus, scripted_extractor(), actors=1, batch_documents=40)
        records.write_parquet(str(tmp_path / "records"))
        return sorted(pq.read_table(tmp_path / "records")["id"].to_pylist())

    with pytest.raises(TercetError, match="a column of strings named 'id'"):
        extract_triples(ray.data.range(3), scripted_extractor())
    assert len(run(80)) == 80
    assert run(200) == sorted(ids)
