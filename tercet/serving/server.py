"""`tercet.serve`: a model behind an HTTP API."""

import os
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from pathlib import Path

from tercet.errors import TercetError, command_line, option
from tercet.extras import needs_extra
from tercet.runtime.cores import limit_kernel_caches
from tercet.runtime.loading import Model, as_extractor
from tercet.runtime.pool import Pool
from tercet.serving.limits import Limits

KEY_VARIABLE = "TERCET_API_KEY"


def serve(
    model: Model,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow_no_key: bool = False,
    threshold: float | None = None,
    precision: float | None = None,
    device: str | None = None,
    dtype: str | None = None,
    int8: bool = False,
    max_texts: int = Limits.texts,
    max_characters: int = Limits.characters,
    max_queue: int = Limits.queue,
) -> None:
    """Serve a model over HTTP until stopped. If TERCET_API_KEY is set, requests must carry it.

    Args:
        model: A model's folder or Hub id, a schema file, or a loaded model.
        host: The address to listen on. "0.0.0.0" takes other machines too.
        port: 0 takes a free one.
        allow_no_key: Serve other machines although no key is set.
        threshold: The lowest score to keep, for requests that set none.
        precision: In its place, use the threshold that gave this precision in validation.
        device: As in `load`.
        dtype: As in `load`.
        int8: As in `load`.
        max_texts: The most texts in one request.
        max_characters: The most characters in one request.
        max_queue: The most characters that may wait. Further requests get the status 429.
    """
    with needs_extra("serve"):
        from tercet.serving.app import make_app
        from tercet.serving.listening import listen, run

    key = required_key(host, allow_no_key)
    limit_kernel_caches()
    # The port first, as a model takes seconds to load.
    with listen(host, port) as listener, ExitStack() as stack:
        extractor = as_extractor(model, device=device, int8=int8, dtype=dtype)
        pool = stack.enter_context(Pool(extractor))
        app = make_app(
            extractor,
            Path(model).resolve().name if isinstance(model, str | Path) else "model",
            threshold=threshold,
            precision=precision,
            limits=Limits(max_texts, max_characters, max_queue),
            api_key=key,
            pool=pool if pool.can_predict else None,
        )
        with command_line(False):  # A client sends fields, however the server was started.
            if pool.can_predict:
                pool.start()
            run(app, listener)


def required_key(host: str, allow_no_key: bool) -> str | None:
    """The key that requests must carry. Refuses to serve other machines without one."""
    if (key := os.environ.get(KEY_VARIABLE)) is not None:
        if not key.strip():
            raise TercetError(f"{KEY_VARIABLE} is empty: give it a key, or unset it")
        return key.strip()
    with suppress(ValueError):
        if allow_no_key or host == "localhost" or ip_address(host).is_loopback:
            return None
    raise TercetError(
        f"anyone who reaches {host or 'this machine'} could use the model: set {KEY_VARIABLE} to "
        f"a key that requests must carry, or give {option('allow_no_key', True)}"
    )
