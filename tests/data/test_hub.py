import datasets
import huggingface_hub
import pytest

from tercet.data import read_annotations

S = "Norvane bought Teltrix."
ROW = {"text": S, "subject": "Norvane", "relation": "acquired", "object": "Teltrix"}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub that has only acme/deals. The list holds what it was asked for."""
    asked = []

    def dataset_info(self, repo, timeout):
        asked.append(repo)
        if repo != "acme/deals":
            raise OSError("404 Not Found\nand a page of advice")

    def load_dataset(repo, split):
        asked.append(split)
        return datasets.Dataset.from_list([ROW])

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", dataset_info)
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.chdir(tmp_path)
    return asked


@pytest.mark.parametrize(("name", "split"), [("acme/deals", "train"), ("acme/deals:test", "test")])
def test_a_hub_dataset_is_read_by_name_and_split(hub, name, split):
    [document] = read_annotations(name).documents
    assert (document.text, document.origin) == (S, f"{name}, row 1")
    assert hub == ["acme/deals", split]


@pytest.mark.parametrize("name", ["trian", "data/trian", "dta/train.jsonl", "a/b/c", "./x/y"])
def test_a_mistyped_path_never_reaches_the_hub(hub, refusal, tmp_path, name):
    (tmp_path / "data").mkdir()
    assert refusal(name) == f"{name} does not exist"
    assert hub == []


def test_a_name_that_is_neither_file_nor_dataset_says_both(hub, refusal):
    assert refusal("dta/brat") == (
        "dta/brat does not exist as a file, and could not be loaded as a Hub dataset: 404 Not Found"
    )


def test_none_stands_for_a_missing_key():
    subject = {"text": "Norvane", "start": 0, "end": 7, "type": "ORG"}
    triple = {"subject": subject, "relation": "r", "object": "Teltrix", "score": 0.5}
    rows = [
        {"id": "a", "text": S, "triples": [triple]},
        {"text": S, "triples": [triple | {"subject": {"text": "Norvane"}, "score": None}]},
        {"text": S, "triples": []},
    ]
    dataset = datasets.Dataset.from_list(rows)
    assert read_annotations(dataset).documents == read_annotations(rows).documents


def test_class_labels_are_read_as_names_also_in_columns_of_lists():
    strings = datasets.List(datasets.Value("string"))
    relations = datasets.List(datasets.ClassLabel(names=["sued", "acquired"]))
    features = datasets.Features(
        text=datasets.Value("string"),
        triples={"subject": strings, "relation": relations, "object": strings},
    )
    triples = {"subject": ["Norvane"], "relation": [1], "object": ["Teltrix"]}
    dataset = datasets.Dataset.from_list([{"text": S, "triples": triples}], features=features)
    assert read_annotations(dataset).documents == read_annotations([ROW]).documents
