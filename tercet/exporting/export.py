"""`tercet.export`: a trained model to a folder that runs on ONNX Runtime."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from tercet.core.extractor import Extractor
from tercet.core.spellings import without_words
from tercet.data import Source
from tercet.data.corpus import Corpus, CorpusOptions, open_corpus
from tercet.data.corpus.sampling import sample_sentences
from tercet.errors import TercetError, option
from tercet.extras import needs_extra
from tercet.modeling.bundle import HEADER, bundle
from tercet.runtime.loading import Model, as_extractor, at_home, find_export, is_schema, source_of
from tercet.runtime.manifest import GRAPH_FILE, MANIFEST_FILE, TOKENIZER_FILE, Manifest
from tercet.storage.disk import naming_full_disk
from tercet.storage.ownership import check_output, remember
from tercet.storage.staging import install, staging

logger = logging.getLogger(__name__)

# The package in each export that runs it where Tercet is not installed.
CODE_FOLDER = "tercet_onnx"
# A corpus is sampled in passages of up to so many characters, which most articles fit.
MOST_PASSAGES, PASSAGE_CHARACTERS = 50_000, 4000


def export(
    model: Model,
    output: str | Path,
    *,
    int8: bool = False,
    corpus: Source | None = None,
    keep_spellings: bool = False,
    overwrite: bool = False,
    **reading: Unpack[CorpusOptions],
) -> Path:
    """Write a model as ONNX, to run without torch, once the result has agreed with the model.

    Args:
        model: A trained model's folder or Hub id, or what `load` or `train` returned.
        output: The folder to write. An earlier export there is replaced, if it is unchanged.
        int8: Store 8-bit weights: a quarter of the size, and over twice the speed on a CPU.
        corpus: A sample of your documents, without labels, in any form that `predict` reads. The
            export learns from it to skip text that holds no triple.
        keep_spellings: Keep the words of the training text that an older model's config holds.
            By default the export gets only their shapes.
        overwrite: Also replace files that were edited, or that Tercet did not write.
        **reading: How to read `corpus`, as in `predict`.

    Returns:
        The folder, which serves as a model wherever one is only run.
    """
    with needs_extra("onnx"):
        from tercet.exporting.conversion import convert

    output, code = Path(output).expanduser(), _code()
    if (output / "config.json").exists():
        raise TercetError(
            f"{output} holds a model: choose another {option('output')}, such as {output / 'onnx'}"
        )
    always = (MANIFEST_FILE, GRAPH_FILE, TOKENIZER_FILE, *code)
    check_output(*(output / name for name in always), overwrite=overwrite)
    sample = [] if corpus is None else _sample(open_corpus(corpus, **reading))
    with naming_full_disk(output), staging(output) as drafts:
        name, revision = _trained_model(model, drafts / "source")
        manifest, agreement = convert(name, revision, int8, drafts, sample)
        (drafts / CODE_FOLDER).mkdir()
        for name, source in code.items():
            (drafts / name).write_text(source, encoding="utf-8")
        config = manifest.config if keep_spellings else without_words(manifest.config)
        replace(manifest, files=[*manifest.files, *code], config=config).write(drafts)
        _install(drafts, output, overwrite)
    logger.info("Wrote %s. Beside its source, on sample texts, %s.", output, agreement)
    return output


def _sample(corpus: Corpus) -> list[str]:
    """In random order."""
    sample = sample_sentences(corpus, (), MOST_PASSAGES, seed=0, passage=PASSAGE_CHARACTERS)
    if not sample.candidates:
        raise TercetError(f"{corpus.name} has no text to fit the export to")
    return [passage.text for passage in sample.candidates]


def _trained_model(model: Model, scratch: Path) -> tuple[str, str | None]:
    """The name and revision of the model's files."""
    if isinstance(model, str | Path):
        name, revision = str(at_home(model)), None
    elif isinstance(model, Extractor):
        (source := source_of(model)).check_unchanged()
        name, revision = source.name, source.revision
    else:
        as_extractor(model)  # Refuses what is no pipeline.
        model.save_pretrained(scratch)  # Its weights may have changed since they were loaded.
        return str(scratch), None
    if is_schema(name):
        raise TercetError(
            f"{name} is a schema: train a model with it as the {option('teacher')}, and export that"
        )
    if find_export(name, revision):
        raise TercetError(f"{name} is an export already: give the folder that training wrote")
    return name, revision


def _code() -> dict[str, str]:
    sources = bundle(["tercet.runtime.exported"])
    sources["__init__.py"] = HEADER + "from .exported import load\n\n__all__ = ['load']\n"
    return {f"{CODE_FOLDER}/{name}": source for name, source in sorted(sources.items())}


def _install(drafts: Path, output: Path, overwrite: bool) -> None:
    """The manifest goes first, so its checksums keep a half-replaced model from running."""
    names, earlier = [MANIFEST_FILE, *Manifest.read(drafts).files], set()
    with suppress(ValueError):
        earlier = set(Manifest.read(output).files)
    check_output(*(output / name for name in sorted(earlier.union(names))), overwrite=overwrite)
    install(drafts, output, names)
    for name in names:
        remember(output / name)
    for name in earlier.difference(names):
        (output / name).unlink(missing_ok=True)
