"""The settings of a training run, from a YAML file, from arguments and from the data's size."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import yaml

from tercet.architectures import ARCHITECTURES
from tercet.errors import TercetError
from tercet.metric import MODES

# A model soon knows fewer windows than this by heart.
FEW_WINDOWS = 200

_CHOICES = {
    "model": tuple(ARCHITECTURES),
    "mode": tuple(MODES),
    "mixed_precision": ("no", "bf16", "fp16"),
}
# The least and the greatest value of each number.
_RANGES: dict[str, tuple[float, float]] = {
    "layers": (1, 1000),
    "epochs": (1, 100_000),
    "batch_size": (1, 100_000),
    "gradient_accumulation": (1, 100_000),
    "seed": (0, 2**32 - 1),
    "learning_rate": (0.0, 1.0),
    "head_learning_rate": (0.0, 1.0),
    "label_rate_factor": (0.0, 1000.0),
    "warmup": (0.0, 1.0),
    "epoch_decay": (0.0, 1.0),
    "weight_decay": (0.0, 1.0),
    "max_grad_norm": (1e-6, math.inf),
    "adversarial": (0.0, 1.0),
    "validation_share": (0.001, 0.9),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """See docs/reference/settings.md. None means "choose from the data or the encoder"."""

    model: str | None = None
    encoder: str | None = None
    layers: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    gradient_accumulation: int = 1
    learning_rate: float | None = None
    head_learning_rate: float = 1e-3
    label_rate_factor: float | None = None
    warmup: float = 0.06
    epoch_decay: float | None = None
    weight_decay: float = 0.01
    max_grad_norm: float = 1.0
    augment: bool = True
    adversarial: float | None = None
    keep_labels: bool | None = None
    freeze_embeddings: bool = True
    gradient_checkpointing: bool = False
    mixed_precision: str | None = None
    validation_share: float = 0.1
    mode: str | None = None
    seed: int = 0
    config: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | Path | None, overrides: Mapping[str, Any]) -> Self:
        """Arguments win over the file, and the file over the defaults."""
        settings = {} if path is None else _checked(_read(Path(path).expanduser()), f"{path}: ")
        given = _checked(overrides, "")
        config = settings.get("config", {}) | given.get("config", {})
        return cls(**settings | given | {"config": config})

    def epochs_for(self, windows: int) -> int:
        return self.epochs or min(max(round(20 * (1000 / windows) ** 0.3), 5), 60)

    def sized(
        self, windows: int, hidden_size: int, processes: int, documents: bool = False
    ) -> Self:
        """Small data needs many passes in small steps, and a wide encoder a low rate.

        With `documents`, a window is a whole one, and holds as much as several sentences.
        """
        step = (8 if windows < 20_000 else 32) // (4 if documents else 1)
        batch_size = self.batch_size or max(step // processes, 1)
        epochs = self.epochs_for(windows)
        rate = 2e-4 if hidden_size < 512 else 5e-5 if hidden_size < 1024 else 2e-5
        rate = rate if self.learning_rate is None else self.learning_rate
        factor = 1.0 if is_few(windows, documents) else 5.0
        factor = factor if self.label_rate_factor is None else self.label_rate_factor
        mode = self.mode or ("entity" if documents else "exact")
        adversarial = self.adversarial
        if adversarial is None:  # It doubles the time, and has been shown to pay on small data.
            adversarial = 0.05 if windows < 1500 and not documents else 0.0
        return replace(
            self,
            batch_size=batch_size,
            epochs=epochs,
            learning_rate=rate,
            label_rate_factor=factor,
            adversarial=adversarial,
            mode=mode,
        )


def is_few(windows: int, documents: bool) -> bool:
    return windows < FEW_WINDOWS and not documents


def _read(path: Path) -> Mapping[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise TercetError(f"cannot read the recipe {path}: {error}") from error
    if not isinstance(settings, dict):
        raise TercetError(f"{path}: a recipe is a list of `setting: value` lines")
    return settings


def _checked(settings: Mapping[str, Any], where: str) -> dict[str, Any]:
    known = [setting.name for setting in fields(Recipe)]
    checked = {}
    for name, value in settings.items():
        if name not in known:
            raise TercetError(f"{where}unknown setting {name!r}; choose from {', '.join(known)}")
        if value is not None:
            try:
                checked[name] = _value(name, value)
            except ValueError as error:
                raise TercetError(f"{where}{name} must be {error}, not {value!r}") from None
    return checked


def _value(name: str, value: Any) -> Any:
    """The value in its proper type, or a ValueError that says what was wanted."""
    if name in _CHOICES:
        value = "no" if value is False else str(value).lower()  # YAML reads a bare no as false.
        if value not in _CHOICES[name]:
            raise ValueError(f"one of {', '.join(_CHOICES[name])}")
    elif name in _RANGES:
        low, high = _RANGES[name]
        kind = type(low)
        wanted = f"a {'whole ' if kind is int else ''}number from {low} to {high}"
        try:
            value = kind(str(value))  # YAML reads 5e-5 as text.
        except ValueError:
            raise ValueError(wanted) from None
        if not low <= value <= high:
            raise ValueError(wanted)
    elif name == "encoder":
        value = os.path.expanduser(str(value))  # noqa: PTH111  (Path would drop a "./")
    elif name == "config":
        if not isinstance(value, dict):
            raise ValueError("a mapping of the model's options")
    elif not isinstance(value, bool):
        raise ValueError("true or false")
    return value
