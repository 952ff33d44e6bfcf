"""Text that repeats goes through the model once."""

import gc
import tracemalloc
from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from scripted import COMPANIES, ScriptedBackend, scripted_extractor

from tercet.core.repeats import Repeats

TEXTS = ["Norvane bought Teltrix", " Norvane  bought Teltrix", "Orbis eyed Teltrix in Aldport", "x"]


class Counting(ScriptedBackend):
    windows = 0

    def __call__(self, batch, threshold):
        self.windows += len(batch["input_ids"])
        return super().__call__(batch, threshold)


def remembering(size):
    extract = scripted_extractor(Counting())
    extract.repeats = Repeats(size)
    return extract


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(TEXTS)), st.sampled_from([0.1, 0.5])), max_size=5),
    st.sampled_from([0, 3000, 10**6]),
)
def test_a_repeat_gets_the_result_that_it_would_get_alone(calls, size):
    extract = remembering(size)
    for texts, threshold in calls:
        options = {"threshold": threshold, "return_entities": True}
        assert extract(texts, **options) == [scripted_extractor()(t, **options) for t in texts]


def test_only_an_extractor_with_a_memory_knows_an_earlier_calls_windows():
    for size, windows in [(0, 6), (10**6, 3)]:
        extract = remembering(size)
        extract(TEXTS * 5), extract(TEXTS)
        assert extract.backend.windows == windows


def test_the_same_tokens_in_another_letter_case_are_no_repeat():
    extract = remembering(10**6)
    extract(["unknown", "Unknown", "unheard"])
    assert extract.backend.windows == 2


def test_memory_stays_within_its_size():
    extract, texts = remembering(200_000), [*map(" in ".join, product(COMPANIES, repeat=7))]
    extract(texts[0])
    tracemalloc.start()
    for start in range(0, len(texts), 4):
        extract(texts[start : start + 4])
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 50_000 < held < 300_000
    before = extract.backend.windows
    extract(texts[-50:])
    assert extract.backend.windows == before
