"""Rows from the Hub, from a `datasets.Dataset`, or from memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tercet.errors import TercetError

_DATASET_ID = re.compile(r"(\w[\w.-]*)/(\w[\w.-]*)(?::(.+))?", re.ASCII)
_FILE_ENDING = re.compile(
    r"\.(\w*jsonl?|[ct]sv|txt|sent|tup|pointer|ann|gz|zip|xlsx?|parquet)$", re.I
)


def is_dataset_id(name: str) -> bool:
    """Whether a name that is no file is worth asking the Hub about, or is a mistyped path."""
    match = _DATASET_ID.fullmatch(name)
    if match is None or _FILE_ENDING.search(match[2]):
        return False
    return bool(match[3]) or not Path(match[1]).is_dir()


def load_hub_dataset(name: str) -> Iterable[Any]:
    # Imported late, because most runs read a file and `datasets` takes seconds to import.
    from huggingface_hub import HfApi, constants

    repo, _, split = name.partition(":")
    try:
        # One request without retries, so that a wrong name or a missing network fails at once.
        if not constants.HF_HUB_OFFLINE:
            HfApi().dataset_info(repo, timeout=5)
        import datasets

        return datasets.load_dataset(repo, split=split or "train")
    except Exception as error:  # The two libraries and their HTTP client share no error class.
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise TercetError(
            f"{name} does not exist as a file, and could not be loaded as a Hub dataset: {reason}"
        ) from error


def dataset_rows(prefix: str, rows: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(rows, Mapping):
        keys = ", ".join(map(str, rows))
        raise TercetError(f"expected a list of records or one split, not a mapping of {keys}")
    features = getattr(rows, "features", None)
    return (
        (f"{prefix}row {number}", _with_names(row, features)) for number, row in enumerate(rows, 1)
    )


def _with_names(value: Any, feature: Any) -> Any:
    """`value` with a name in place of each number that a `ClassLabel` feature stores."""
    if feature is None or value is None:
        return value
    if isinstance(value, dict) and isinstance(feature, Mapping):
        return {key: _with_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_names(item, getattr(feature, "feature", None)) for item in value]
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    return value
