"""The extractor's own work, over a scripted backend."""

import weakref

import numpy as np
import pytest
from scripted import ScriptedBackend, scripted_extractor

from tercet.errors import TercetError
from tercet.runtime.failures import extract_each

TEXTS = ["Norvane bought Teltrix", "Orbis eyed Teltrix in Aldport", ""]


def test_a_sweep_gives_each_thresholds_documents_from_one_run():
    asked = []

    class Backend(ScriptedBackend):
        def __call__(self, batch, threshold):
            asked.append(threshold)
            return super().__call__(batch, threshold)

    extract, thresholds = scripted_extractor(Backend()), [0.8, 0.1, 0.5]
    swept = list(extract.sweep(TEXTS, extract.options(), thresholds))
    assert asked == [0.1]
    assert [len(document.triples) for document in swept[1]] == [0, 2, 1]
    apart = [extract.documents(TEXTS, extract.options(threshold)) for threshold in thresholds]
    assert swept == list(zip(*apart, strict=True))


def test_a_table_is_read_as_its_texts():
    import pandas as pd
    import pyarrow as pa
    from datasets import Dataset

    extract, columns = scripted_extractor(), {"year": [1, 2, 3], "Text": TEXTS}
    frame = pd.DataFrame(columns, index=[7, 8, 9])
    for table in (frame, frame["Text"], pa.table(columns), Dataset.from_dict(columns)):
        assert extract(table) == extract(TEXTS)
    with pytest.raises(TercetError, match=r"the column with the texts, one of \['year', 'body'\]"):
        extract(frame.rename(columns={"Text": "body"}))


class SmallDevice(ScriptedBackend):
    """Holds `room` windows, less those of earlier batches that something still refers to."""

    def __init__(self, room, message):
        super().__init__()
        self.room, self.message, self.held, self.failures = room, message, [], 0

    def __call__(self, batch, threshold):
        tensor = np.zeros(len(batch["input_ids"]))
        self.held.append(weakref.ref(tensor))
        if sum(len(held()) for held in self.held if held() is not None) > self.room:
            self.failures += 1
            raise RuntimeError(self.message)
        return super().__call__(batch, threshold)


each_device = pytest.mark.parametrize(
    "message",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "MPS backend out of memory (MPS allocated: 9.00 GiB)",
        "BFCArena: Failed to allocate memory for requested buffer of size 4096",
    ],
)


@each_device
def test_a_batch_that_the_memory_cannot_hold_is_halved_once_and_for_all(message):
    extract = scripted_extractor(SmallDevice(3, message))
    text = "".join(f"Norvane bought Teltrix {'x ' * (n % 7)}" for n in range(50))
    for _ in range(3):
        assert extract(text) == scripted_extractor()(text)
    assert extract.backend.failures == 3


@each_device
def test_texts_are_halved_too_and_a_full_device_is_not_their_fault(message):
    def extract(texts):
        device({"input_ids": [[0]] * len(texts)}, 0)
        return texts

    device = SmallDevice(2, message)
    assert extract_each(extract, list("abcdefgh")) == list("abcdefgh")
    device = SmallDevice(0, message)
    with pytest.raises(TercetError, match=r"^out of memory"):
        extract_each(extract, list("abc"))
