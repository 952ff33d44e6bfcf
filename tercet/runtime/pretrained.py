"""Opening encoders and trained models by name, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer, logging, pipeline
from transformers.utils import cached_file

from tercet.errors import TercetError, option
from tercet.modeling.base_config import TASK, TripleConfig
from tercet.runtime.cores import usable_cores

DTYPES = ("float32", "bfloat16", "float16")


@contextmanager
def opening(name: str | Path) -> Iterator[None]:
    # transformers reports unused weights as if they were a fault. Callers check for missing ones.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except TercetError:
        raise
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        if not Path(name).exists():
            cause = f"there is no such folder, and as a Hub id it gave: {cause}"
        raise TercetError(f"cannot load {name}: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)


def load_config(name: str | Path, **hub: Any) -> Any:
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise TercetError(f"{name} is not a finished model's folder: it holds no config.json")
    with opening(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False, **hub)


def load_tokenizer(name: str | Path, config: Any, **hub: Any) -> Any:
    with opening(name):
        tokenizer = AutoTokenizer.from_pretrained(
            name, config=config.get_text_config(), trust_remote_code=False, **hub
        )
    if getattr(tokenizer, "backend_tokenizer", None) is None:
        raise TercetError(f"{name} has no fast tokenizer, which Tercet needs for offsets")
    # With its files missing, transformers builds a tokenizer that knows only special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise TercetError(f"{name} has no tokenizer files")
    if isinstance(config, TripleConfig):
        try:
            cached_file(name, "tokenizer_config.json", **hub)
        except OSError as error:  # transformers would guess the settings, such as letter case.
            raise TercetError(
                f"{name} lacks tokenizer_config.json, so its text would not be read as in training"
            ) from error
    return tokenizer


def load_model(name: str | Path, **options: Any) -> Any:
    with opening(name):
        model, report = AutoModel.from_pretrained(
            name, trust_remote_code=False, output_loading_info=True, **options
        )
    if missing := sorted(report["missing_keys"]):
        raise TercetError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}")
    for key, weight in model.named_parameters():
        if weight.numel() and not torch.stack(weight.detach().aminmax()).isfinite().all():
            raise TercetError(f"{name} is damaged: its weight {key} holds a NaN or an infinity")
    return model


def check_dtype(dtype: str | None) -> None:
    if dtype not in (None, *DTYPES):
        raise TercetError(f"the dtype must be one of {', '.join(DTYPES)}, not {dtype!r}")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    cpu: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()  # Older torch lacks it.
    return device.type == "cpu" and bool(cpu.get("avx512_bf16"))


def limit_threads() -> None:
    if 0 < (cores := usable_cores()) < torch.get_num_threads():
        torch.set_num_threads(cores)


def load_pipeline(
    model: str | Path,
    *,
    device: str | None = None,
    int8: bool = False,
    dtype: str | None = None,
    **hub: Any,
) -> Any:
    dtype = dtype or "float32"
    check_dtype(dtype)
    if int8 and dtype != "float32":
        raise TercetError(f"choose {option('int8', True)} or {option('dtype', dtype)}, not both")
    limit_threads()
    config = load_config(model, **hub)
    if not isinstance(config, TripleConfig):
        raise TercetError(f"{model} is not a Tercet model; make one from it with `tercet train`")
    loaded, tokenizer = load_model(model, dtype=dtype, **hub), load_tokenizer(model, config, **hub)
    try:
        return make_pipeline(loaded, tokenizer, device=device, int8=int8)
    except (ValueError, RuntimeError, AssertionError) as error:  # torch asserts on absent devices.
        raise TercetError(f"cannot run on {device or 'this device'}: {error}") from error


def make_pipeline(model: Any, tokenizer: Any, **options: Any) -> Any:
    task: Any = TASK  # The signature lists only transformers' own tasks.
    return pipeline(task, model=model, tokenizer=tokenizer, **options)
