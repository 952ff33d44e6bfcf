import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from tiny import RECORDS, quick_settings, save_tiny_encoder

import tercet

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
# Tiny models only lose time to threads.
os.environ["OMP_NUM_THREADS"] = "1"
# The default precision depends on the CPU, and the tests must not.
os.environ["ACCELERATE_MIXED_PRECISION"] = "no"
# A background job ignores Ctrl-C, and so would every program that a test starts and interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """The checksums of what the tests write stay out of the user's own state folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


def _train(model, encoder, folder, **options):
    settings = quick_settings(encoder, model, epochs=8, batch_size=5)
    settings["config"] = settings["config"] | options
    tercet.train(RECORDS * 25, folder, validation=RECORDS, **settings)
    return folder


@pytest.fixture(scope="session")
def trained_model(tiny_encoder, tmp_path_factory):
    """The folder of a tiny SDN model that knows `tiny.RECORDS` by heart."""
    return _train("sdn", tiny_encoder, tmp_path_factory.mktemp("sdn"))


@pytest.fixture(scope="session")
def trained_spn(tiny_encoder, tmp_path_factory):
    # The odds are those of a model from more texts.
    return _train("spn", tiny_encoder, tmp_path_factory.mktemp("spn"), seed_odds=True)


@pytest.fixture(scope="session")
def exported_model(trained_model, tmp_path_factory):
    """The folder of `trained_model`'s float32 export."""
    tercet.export(trained_model, folder := tmp_path_factory.mktemp("export"))
    return folder


@pytest.fixture(params=["trained_model", "trained_spn"], ids=["sdn", "spn"])
def each_trained_model(request):
    return request.getfixturevalue(request.param)
