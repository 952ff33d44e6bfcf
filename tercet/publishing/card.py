"""The model card that each run writes."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from tercet.core.calibration import threshold_for
from tercet.publishing.summary import RunSummary

CARD_FILE = "README.md"

_HUB_ID = re.compile(r"[\w.-]+(/[\w.-]+)?", re.ASCII)
_METRICS = {"f1": "F1", "precision": "Precision", "recall": "Recall"}
_PRECISIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_PAPERS = {
    "spn": "[Set Prediction Networks](https://arxiv.org/abs/2011.01675) (Sui et al.)",
    "sdn": "the Synchronous Dual Network with Cross-Type Attention (Wu and Shi, EMNLP 2021)",
}


def write_card(folder: str | Path, summary: RunSummary) -> None:
    environment = Environment(
        loader=PackageLoader("tercet.publishing", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(code=_code, cell=_cell, percent=_percent, number=_number, repr=repr)
    body = environment.get_template("card.md.jinja").render(
        run=summary, paper=_PAPERS.get(summary.model), precisions=_precisions(summary)
    )
    ModelCard(f"---\n{_metadata(summary).to_yaml()}\n---\n\n{body}").save(Path(folder) / CARD_FILE)


def is_card(path: Path) -> bool:
    """Whether `write_card` wrote this file, going by the tag in its metadata."""
    metadata = path.read_text(encoding="utf-8-sig").partition("\n---")[0]
    return metadata.startswith("---") and "- tercet" in metadata.splitlines()


def _precisions(run: RunSummary) -> dict[float, list[float]]:
    """For some round precisions, the row of the calibration that `precision=` would pick."""
    best = max((row[1] for row in run.calibration), default=0)
    rows = {row[0]: row for row in run.calibration}
    return {p: rows[threshold_for(run.calibration, p)] for p in _PRECISIONS if p <= best}


def _metadata(run: RunSummary) -> ModelCardData:
    is_measured = run.scored_on == "validation"
    results = _results(run.validation_name, "validation", run.validation) if is_measured else []
    for scores in run.test.values():
        results += _results(run.test_name, "test", scores)
    return ModelCardData(
        library_name="transformers",
        # The Hub takes only its own task names. For any other it offers a snippet that cannot load.
        pipeline_tag="other",
        inference=False,
        tags=["tercet", run.model, "triple-extraction", "relation-extraction", "knowledge-graph"],
        base_model=run.encoder if _HUB_ID.fullmatch(run.encoder) else None,
        metrics=list(_METRICS) if results else None,
        model_name=f"tercet-{run.model}",
        eval_results=results or None,
    )


def _results(name: str, split: str, scores: dict[str, Any]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="relation-extraction",
            task_name="Triple extraction",
            dataset_type=name if _HUB_ID.fullmatch(name) else "custom",
            dataset_name=" ".join(name.split()) or split,
            dataset_split=split,
            metric_type=metric,
            metric_name=f"{label} ({scores['mode']})",
            metric_config=scores["mode"],
            metric_value=round(float(scores[metric]), 4),
        )
        for metric, label in _METRICS.items()
    ]


def _code(value: object) -> str:
    """A Markdown code span, inside which markup, HTML and links are plain text."""
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _cell(value: object) -> str:
    # A table splits its rows before it reads code spans.
    return _code(value).replace("|", r"\|")


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
