"""However a run is stopped, `resume` ends with the weights of an unbroken one."""

import errno
import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from tiny import RECORDS, quick_settings, save_tiny_encoder

import tercet
from tercet import TercetError
from tercet.storage import staging
from tercet.training import plan
from tercet.training.loop import checkpoints, epochs
from tercet.training.loop.stepping import Stepper


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """With dropout, so that resuming must get the random numbers right too."""
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), dropout=0.1)


@pytest.fixture(params=["sdn"])
def settings(encoder, request):
    return quick_settings(str(encoder), request.param, epochs=3, batch_size=2)


def train(folder, settings, data=RECORDS, **more):
    tercet.train(data, folder, validation=RECORDS, **settings | more)
    history = json.loads((folder / "training.json").read_text())["history"]
    return (folder / "model.safetensors").read_bytes(), history


def stop(folder, settings, owner, name, call, error=KeyboardInterrupt, expected=None, match=None):
    """Train until the given call of `owner.name` raises."""
    original, calls = getattr(owner, name), []

    def failing(*args, **kwargs):
        calls.append(1)
        if len(calls) == call:
            raise error
        return original(*args, **kwargs)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(expected or error, match=match):
        patch.setattr(owner, name, failing)
        train(folder, settings)


@pytest.mark.parametrize("settings", ["spn", "sdn"], indirect=True)
@pytest.mark.parametrize("step", [1, 5, 9])
def test_ctrl_c_in_the_middle_of_an_epoch(tmp_path, settings, step, monkeypatch):
    unbroken = train(tmp_path / "unbroken", settings)
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0 if step > 1 else 600)
    stop(tmp_path / "run", settings, Stepper, "__call__", step)
    assert train(tmp_path / "run", settings, resume=True) == unbroken


@pytest.mark.parametrize("call", [2, 10], ids=["checkpoint", "finished model"])
def test_ctrl_c_while_files_are_moved_into_place(tmp_path, settings, call):
    stop(tmp_path / "run", settings, Path, "replace", call)
    assert not (tmp_path / "run" / "config.json").exists()
    assert train(tmp_path / "run", settings, resume=True) == train(tmp_path / "unbroken", settings)


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, settings):
    full = OSError(errno.ENOSPC, "No space left on device")
    stop(tmp_path / "run", settings, staging, "flush_to_disk", 2, full, TercetError, "No space")
    assert [p.name for p in (tmp_path / "run" / "checkpoints").iterdir()] == ["last.safetensors"]
    assert train(tmp_path / "run", settings, resume=True) == train(tmp_path / "unbroken", settings)


@pytest.mark.parametrize("settings", ["spn", "sdn"], indirect=True)
def test_a_nan_names_its_step_and_spoils_no_checkpoint(tmp_path, settings):
    step = Stepper.__call__

    def poisoned(self, number, positions):
        if number == 4:
            self._model.shapes.weight.data.fill_(torch.nan)
        return step(self, number, positions)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(TercetError, match="at step 5"):
        patch.setattr(Stepper, "__call__", poisoned)
        train(tmp_path / "run", settings)
    assert train(tmp_path / "run", settings, resume=True) == train(tmp_path / "unbroken", settings)


def test_changes_are_refused_by_name(tmp_path, settings):
    stop(tmp_path, settings, Stepper, "__call__", 5)
    with pytest.raises(TercetError, match="holds an unfinished run"):
        train(tmp_path, settings)
    with pytest.raises(TercetError, match=r"changed: epochs \(was 3, now 4\); seed \(was 0, now 1"):
        train(tmp_path, settings, resume=True, epochs=4, seed=1)
    with pytest.raises(TercetError, match=r"changed: training data\."):
        train(tmp_path, settings, RECORDS[1:], resume=True)


def test_a_killed_process(tmp_path, settings):
    settings["epochs"] = 12
    folder = tmp_path / "run"
    code = (
        "import torch, tercet; torch.set_num_threads(1); "
        f"tercet.train({RECORDS}, {str(folder)!r}, validation={RECORDS}, **{settings})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while process.poll() is None and not checkpoints.Checkpoint.path_in(folder).exists():
            time.sleep(0.01)
        process.kill()
    assert not (folder / "config.json").exists()
    assert train(folder, settings, resume=True) == train(tmp_path / "unbroken", settings)


@pytest.mark.parametrize(
    ("save_seconds", "step_seconds", "saved_after"),
    [(0.1, 0, [1, 2, 3, 4, 5, 6]), (3, 100, [1, 2, 3, 4, 5, 6]), (3, 25, [1, 4, 6])],
    ids=["quick to write", "long epochs", "slow beside an epoch"],
)
def test_checkpoints_take_a_small_share_of_a_run(
    tmp_path, settings, monkeypatch, save_seconds, step_seconds, saved_after
):
    clock, saved = SimpleNamespace(now=0.0), []
    step, save = Stepper.__call__, checkpoints.Checkpoint.save

    def slow_step(*arguments):
        clock.now += step_seconds
        return step(*arguments)

    def slow_save(*arguments):
        clock.now += save_seconds
        saved.append(len(arguments[-1].history))
        save(*arguments)

    monkeypatch.setattr(epochs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Stepper, "__call__", slow_step)
    monkeypatch.setattr(checkpoints.Checkpoint, "save", slow_save)
    train(tmp_path, settings, epochs=6, batch_size=100)
    assert saved == saved_after
    seconds = json.loads((tmp_path / "training.json").read_text())["seconds"]
    assert seconds == pytest.approx(clock.now - save_seconds)


@pytest.mark.parametrize(("seconds", "told"), [(20, "about 7 minutes"), (3600, "about 21 hours")])
def test_the_time_is_told_first_and_changes_nothing(
    tmp_path, settings, monkeypatch, caplog, seconds, told
):
    untold = train(tmp_path / "untold", settings, epochs=7)
    clock, rehearse = SimpleNamespace(now=0.0), Stepper.rehearse

    def slowly(*arguments):
        clock.now += seconds
        return rehearse(*arguments)

    monkeypatch.setattr(epochs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(epochs, "FEWEST_TO_TIME", 1)
    monkeypatch.setattr(Stepper, "rehearse", slowly)
    with caplog.at_level("INFO", "tercet"):
        assert train(tmp_path / "told", settings, epochs=7) == untold
    assert caplog.text.index(told) < caplog.text.index("Epoch 1/")


def test_a_run_keeps_the_default_encoder_that_it_began_with(tmp_path, settings, monkeypatch):
    unbroken = train(tmp_path / "unbroken", settings)
    stop(tmp_path / "run", settings, Stepper, "__call__", 5)
    monkeypatch.setattr(plan, "DEFAULT_ENCODERS", [settings.pop("encoder")])
    assert train(tmp_path / "run", settings, resume=True) == unbroken
