"""`export.json`, which marks a folder as an export and lists what Tercet wrote there."""

import json
import re
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from tercet.errors import TercetError

MANIFEST_FILE = "export.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
FORMAT = "tercet-onnx"
# Raise it also with the config's, whose fields it carries.
FORMAT_VERSION = 3
# What an export from before these options goes by.
_LATER_OPTIONS = {"context_tokens": 0, "link_margin": 0.0, "word_cuts": None}
# An export that skips nothing is written as before, so that older releases run it.
_VERSION_WITHOUT_SKIPPING = 2
_OWN_FILE = re.compile(
    r"(model|(model|probe)-[0-9])\.onnx(\.data)?|tokenizer\.json|tercet_onnx/\w+\.py"
)


def stage_files(exits: int) -> list[str]:
    """The graphs that run one after the other."""
    return [GRAPH_FILE, *(f"model-{number + 2}.onnx" for number in range(exits))]


def probe_files(exits: int) -> list[str]:
    """The graph that reads the states of each stage but the last."""
    return [f"probe-{number + 1}.onnx" for number in range(exits)]


@dataclass(frozen=True)
class Skipping:
    # The one that the exits were fitted to, and the share of windows that then held a triple.
    threshold: float
    share: float
    # For each exit, the layers before it, and its probe's cut for each relation.
    layers: list[int]
    cuts: list[list[float]]
    # What was measured on documents that were not fitted to: the speed over the same export
    # without skipping, and each relation's triples, with how many of them were kept.
    speed: float
    triples: dict[str, int]
    kept: dict[str, int]


@dataclass(frozen=True)
class Manifest:
    int8: bool
    pad_token_id: int | None
    # The SHA-256 of the source's `model.safetensors`, if its weights were in one file.
    source: str | None
    # The other files of the export, by their paths in its folder.
    files: list[str]
    # The CRC-32 of the graph and the tokenizer. A damaged weight would only make triples vanish.
    checksums: dict[str, int]
    # Tercet's own fields of the source's config.
    config: dict[str, Any]
    skipping: Skipping | None = None

    def __post_init__(self) -> None:
        # What it lists gets replaced, removed and uploaded.
        for name in (*self.files, *self.checksums):
            if not _OWN_FILE.fullmatch(name):
                raise ValueError(f"it lists {name!r}")
        exits = len(self.skipping.cuts) if self.skipping else 0
        if not self.checksums.keys() >= {TOKENIZER_FILE, *stage_files(exits), *probe_files(exits)}:
            raise ValueError("it lacks a checksum")
        if not 0 <= self.config["threshold"] <= 1:
            raise ValueError("its threshold is not from 0 to 1")

    def write(self, folder: Path) -> None:
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(self)}
        if not self.skipping:
            content["format_version"] = _VERSION_WITHOUT_SKIPPING
            del content["skipping"]
        (folder / MANIFEST_FILE).write_text(json.dumps(content, indent=2) + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST_FILE
        try:
            content = json.loads(path.read_bytes())
            kind, version = content.pop("format"), content.pop("format_version")
            if kind == FORMAT and version <= FORMAT_VERSION:
                if version < 2:  # It kept one whatever texts it was measured on.
                    content["config"]["calibration"] = []
                content["config"] = _LATER_OPTIONS | content["config"]
                if "skipping" in content:
                    content["skipping"] = Skipping(**content["skipping"])
                return cls(**content)
        except FileNotFoundError:
            raise TercetError(f"{folder} lacks {MANIFEST_FILE}: copy or export it again") from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise TercetError(f"{path} is not as `tercet export` writes it: {error}") from error
        raise TercetError(f"{path} has the format {kind} {version}; upgrade Tercet to read it")

    def check(self, folder: Path) -> None:
        """Raises unless the model in `folder` is whole."""
        for name, expected in self.checksums.items():
            if not (folder / name).is_file():
                raise TercetError(f"{folder} lacks {name}: copy or export it again")
            if crc32(folder / name) != expected:
                raise TercetError(f"{folder / name} is damaged or changed: copy or export it again")


def is_export(folder: Path) -> bool:
    """Either file will do, so that the lack of the other can be named."""
    marked = (folder / MANIFEST_FILE).exists() or (folder / GRAPH_FILE).exists()
    return marked and not (folder / "config.json").exists()


def crc32(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total
