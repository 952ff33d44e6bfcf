"""Plot test F1 against training size, from the CoNLL04 MiniLM rows of docs/results.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
ALL_SENTENCES = 922
ROW = re.compile(
    r"^\| `conll04/(\w+)-minilm`(?:, (\d+) sentences)? \|(?:[^|]*\|){3} ([\d.]+)", re.M
)


def main() -> None:
    curves: dict[str, dict[int, float]] = {}
    for model, sentences, f1 in ROW.findall((DOCS / "results.md").read_text(encoding="utf-8")):
        curves.setdefault(model.upper(), {})[int(sentences or ALL_SENTENCES)] = float(f1)
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for model, curve in curves.items():
        axes.plot(sorted(curve), [curve[size] for size in sorted(curve)], marker="o", label=model)
    sizes = sorted({size for curve in curves.values() for size in curve})
    axes.set(xscale="log", xlabel="training sentences", ylabel="test F1, exact")
    axes.set(title="CoNLL04, MiniLM")
    axes.set_xticks(sizes, labels=map(str, sizes))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(DOCS / "learning-curve.png", dpi=120)


if __name__ == "__main__":
    main()
