"""`tercet.load`: a model by name, on the backend that its files call for."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from tercet.core.extractor import Extractor
from tercet.errors import TercetError, option
from tercet.extras import needs_extra
from tercet.runtime.manifest import MANIFEST_FILE, Manifest, is_export
from tercet.storage.ownership import checksum

if TYPE_CHECKING:
    from tercet.modeling.pipeline import TripleExtractionPipeline

logger = logging.getLogger(__name__)

# What the library's functions take as `model`: a name for `load`, or a model that is loaded.
Model: TypeAlias = "str | Path | Extractor | TripleExtractionPipeline"
# An export's manifest holds the checksum of its weights.
_MODEL_FILES = (MANIFEST_FILE, "config.json", "*.safetensors", "tokenizer*.json")


def load(
    model: str | Path,
    *,
    device: str | None = None,
    int8: bool = False,
    dtype: str | None = None,
    revision: str | None = None,
    token: str | None = None,
) -> Extractor:
    """Load a model, to call on texts.

    Args:
        model: The folder or Hub id of a trained model or of an export, or a schema file.
        device: Such as "cpu" or "cuda:1". By default, a GPU if there is one.
        int8: Run the encoder in 8-bit integers, on the CPU.
        dtype: "float32" (the default), "bfloat16" or "float16". A schema takes bfloat16 by
            default where the device computes in it.
        revision: A branch, tag or commit on the Hub.
        token: For a private model on the Hub. By default, the one that you logged in with.

    Returns:
        The extractor. It pickles as the model's name and these options, without the token, so a
        worker loads it anew on a device of its own.
    """
    extractor: Extractor
    model, files = at_home(model), None
    if is_schema(model):
        extractor = _load_schema(Path(model), device, int8, dtype, token)
    elif files := find_export(model, revision, token):
        extractor = _load_export(model, files, device, int8, dtype)
    else:
        from tercet.runtime import pretrained  # Brings torch, which takes seconds.

        extractor = pretrained.load_pipeline(
            model, device=device, int8=int8, dtype=dtype, revision=revision, token=token
        ).extractor
    extractor.source = Source(
        name=str(Path(model).resolve() if Path(model).exists() else model),
        fingerprint=_fingerprint(str(model), revision),
        device="cpu" if device == "cpu" else None,  # A GPU's number means nothing elsewhere.
        int8=int8,
        dtype=dtype,
        revision=revision,
        export_folder=files and files.resolve(),
    )
    return extractor


@dataclass(frozen=True)
class Source:
    """How an extractor was loaded. A worker calls it, to load the same one."""

    name: str
    # It also keeps `datasets` from serving a retrained model the results that it cached before.
    fingerprint: str
    device: str | None
    int8: bool
    dtype: str | None
    revision: str | None
    # On the machine that loaded it, if it is an export.
    export_folder: Path | None = None

    @lru_cache(maxsize=1)  # noqa: B019 (A worker gets the same pickle with each task.)
    def __call__(self) -> Extractor:
        extractor = load(
            self.name, device=self.device, int8=self.int8, dtype=self.dtype, revision=self.revision
        )
        self.check_unchanged()
        # A worker's logging is not set up, and shows nothing below a warning.
        logger.warning("A worker runs %s on %s", self.name, extractor.backend.device)
        return extractor

    def check_unchanged(self) -> None:
        if _fingerprint(self.name, self.revision) != self.fingerprint:
            raise TercetError(f"{self.name} is no longer the model that was loaded: load it again")


def source_of(extractor: Extractor) -> Source:
    if not isinstance(extractor.source, Source):
        raise TercetError("this needs the model's files: give its folder or Hub id as the model")
    return extractor.source


def load_again_if_export(extractor: Extractor) -> Extractor:
    """An export's threads are fixed when it is loaded. It stays as it is if its files have gone."""
    source = extractor.source
    if isinstance(source, Source) and (folder := source.export_folder):
        with suppress(TercetError):
            if source_of(again := load(folder, device="cpu")).fingerprint == source.fingerprint:
                return again
    return extractor


def as_extractor(model: Model, **load_options: Any) -> Extractor:
    """The extractor of a name, which `load` gets with `load_options`, or of a loaded model."""
    if isinstance(model, str | Path):
        return load(model, **load_options)
    extractor = getattr(model, "extractor", model)  # A pipeline holds one.
    if not isinstance(extractor, Extractor):
        raise TercetError(
            f"the model is a {type(model).__name__}: give its folder or Hub id, or what "
            "`tercet.load` or `tercet.train` returned"
        )
    if chosen := [name for name, value in load_options.items() if value]:
        raise TercetError(f"the model is loaded already: give `{chosen[0]}` to `tercet.load`")
    if chosen := getattr(model, "filters", []):
        raise TercetError(f"`{chosen[0]}` would be ignored: make the pipeline without it")
    return extractor


def at_home(model: str | Path) -> str | Path:
    """With `~` spelt out, as a shell would. Any other name stays as it is: it may be a Hub id."""
    return Path(model).expanduser() if str(model).startswith("~") else model


def is_schema(model: object) -> bool:
    """By its suffix. A YAML file that is missing is a schema too, and gets that message."""
    if not isinstance(model, str | Path) or (path := Path(at_home(model))).is_dir():
        return False
    return path.suffix.lower() in (".yaml", ".yml") or (
        path.suffix.lower() == ".json" and path.is_file()
    )


def _load_schema(
    path: Path, device: str | None, int8: bool, dtype: str | None, token: str | None
) -> Extractor:
    from tercet.schema.reading import read_schema

    schema = read_schema(path)  # A mistake shows before torch is loaded.
    if int8:
        raise TercetError(
            f"a schema cannot run with {option('int8', True)}; for speed, train a model with it "
            f"as the {option('teacher')}"
        )
    from tercet.runtime.stock_models import StockModels
    from tercet.schema.extractor import SchemaExtractor

    return SchemaExtractor(schema, StockModels(schema.models, path.parent, device, dtype, token))


def find_export(
    model: str | Path, revision: str | None = None, token: str | None = None
) -> Path | None:
    """The folder of `model` if it is an export. One on the Hub, as owner/name or as
    owner/name/folder, is downloaded."""
    folder = Path(model)
    if folder.exists():
        return folder if is_export(folder) else None
    if folder.is_absolute() or not folder.parts:
        return None
    from huggingface_hub import errors, hf_hub_download  # Slow to import.

    def download(name: str) -> Path:
        return Path(hf_hub_download(*_on_hub(model, name), revision=revision, token=token))

    cached = None
    try:
        cached = download(MANIFEST_FILE).parent
        for name in Manifest.read(cached).checksums:  # Its code is never fetched.
            download(name)
    except (OSError, ValueError) as error:
        absent = isinstance(error, errors.RemoteEntryNotFoundError)
        # Out of the Hub's reach, a trained model still runs from the cache.
        offline = isinstance(error, errors.LocalEntryNotFoundError)
        if cached or not (absent or (offline and _cached(model, "config.json", revision))):
            raise TercetError(
                f"cannot load {model}: there is no such folder, and as a Hub id it gave: "
                + " ".join(str(error).split())
            ) from error
    return cached


def _on_hub(model: str | Path, name: str) -> tuple[str, str]:
    """The repository, and the path in it of the model's file `name`."""
    parts = Path(model, name).parts
    inside = min(2, len(parts) - 1)
    return "/".join(parts[:inside]), "/".join(parts[inside:])


def _cached(model: str | Path, name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    file = try_to_load_from_cache(*_on_hub(model, name), revision=revision)
    return Path(file).parent if isinstance(file, str) else None


def _fingerprint(model: str, revision: str | None) -> str:
    """Depends on the files and not on their path: a model may move, or be retrained in place."""
    if is_schema(model):
        from tercet.schema.reading import read_schema

        names = msgspec.structs.astuple(read_schema(path := Path(model)).models)
        beside = (path.parent / Path(name).expanduser() for name in names)
        stock = (_fingerprint(str(folder), None) for folder in beside if folder.is_dir())
        return "-".join([checksum(path)[:16], *stock])
    if not (folder := Path(model)).exists():
        found = (_cached(model, name, revision) for name in _MODEL_FILES[:2])
        folder = next(filter(None, found), folder)
    files = sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern))
    return hashlib.sha256(bytes.fromhex("".join(map(checksum, files)))).hexdigest()[:16]


def _load_export(
    model: str | Path, folder: Path, device: str | None, int8: bool, dtype: str | None
) -> Extractor:
    if dtype not in (None, "float32"):
        raise TercetError(f"{model} is an export, which cannot run in {dtype}")
    if int8 and not Manifest.read(folder).int8:
        raise TercetError(
            f"{model} was exported in float32: export it again with {option('int8', True)}"
        )
    with needs_extra("onnx"):
        from tercet.runtime import exported
    return exported.load(folder, device)
