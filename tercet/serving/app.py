"""The server's routes."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from tercet.core.extractor import Extractor, Options
from tercet.runtime.pool import Pool
from tercet.serving.api_key import RequireKey
from tercet.serving.batcher import Batcher
from tercet.serving.label_studio import label_studio_routes
from tercet.serving.limits import Limits
from tercet.serving.messages import EscapedJSON, ExtractRequest, ExtractResponse, Problem
from tercet.serving.metrics import Metrics, TimeRequests

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
# These show nothing of the model or of anyone's texts.
_OPEN_PATHS = frozenset({*_PAGE, "/health", "/docs", "/openapi.json"})
_TIMED_PATHS = frozenset({"/extract", "/predict", "/setup", "/health"})
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in (
        (413, "Over a limit on size"),
        (422, "A malformed request, or an option that this model cannot take"),
        (429, "The queue is full"),
    )
}


def make_app(
    extractor: Extractor,
    name: str,
    *,
    threshold: float | None = None,
    precision: float | None = None,
    limits: Limits = Limits(),  # noqa: B008
    api_key: str | None = None,
    pool: Pool | None = None,
) -> FastAPI:
    """`threshold` or `precision` serves the requests that give neither. `pool` shares the work."""
    defaults = extractor.options(threshold=threshold, precision=precision)
    metrics = Metrics()
    batcher = Batcher(extractor, pool, limits, metrics)
    app = FastAPI(
        title="Tercet",
        version=version("tercet"),
        redoc_url=None,
        exception_handlers={RequestValidationError: _explain},
        # Only gives the docs a field for the key.
        dependencies=[Security(HTTPBearer(auto_error=False))] if api_key else [],
    )

    @app.post("/extract", response_model=ExtractResponse, responses=_REFUSALS)
    async def extract(request: ExtractRequest, client: Request) -> Response:
        """A record for each text, in order."""
        options = _options(request, extractor, defaults)
        records = await batcher.records(request.texts, options, client)
        if request.return_entities is False:
            for record in records:
                record.pop("entities", None)
        return EscapedJSON({"records": records})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """503 while the model fails on every text."""
        if not await batcher.works(defaults):
            raise HTTPException(503, "the model fails on every text")
        return {"status": "UP"}

    @app.get("/model")
    async def model() -> dict[str, Any]:
        """The model's labels, the default threshold and the limits of a request."""
        return {
            "name": name,
            "relations": extractor.config.relations,
            "entity_types": extractor.config.entity_types,
            "threshold": defaults.threshold,
            "limits": {"texts": limits.texts, "characters": limits.characters},
        }

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    app.include_router(label_studio_routes(batcher, extractor.config, name, defaults))
    for path in _PAGE:
        app.add_route(path, _page_file, include_in_schema=False)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.body_bytes)
    if api_key:
        app.add_middleware(RequireKey, key=api_key, open_paths=_OPEN_PATHS)
    app.add_middleware(TimeRequests, metrics=metrics, routes=_TIMED_PATHS)
    return app


def _options(request: ExtractRequest, extractor: Extractor, defaults: Options) -> Options:
    chosen = request.model_dump(exclude={"texts", "return_entities"}, exclude_none=True)
    if "precision" not in chosen:
        chosen.setdefault("threshold", defaults.threshold)
    try:
        return extractor.options(**chosen)
    except ValueError as error:
        raise HTTPException(422, str(error)) from None


async def _page_file(request: Request) -> Response:
    name, media_type = _PAGE[request.scope["path"]]
    content = files("tercet.serving").joinpath("page", name).read_bytes()
    return Response(content, headers=_PAGE_HEADERS, media_type=media_type)


async def _explain(request: Request, error: RequestValidationError) -> Response:
    """One sentence, as other refusals have. FastAPI's own answer repeats the whole input."""
    first = error.errors()[0]
    if "json" not in request.headers.get("content-type", "").lower():
        detail = "send JSON, with the header 'Content-Type: application/json'"
    elif first["type"] == "json_invalid":
        detail = f"not JSON at character {first['loc'][-1]}: {first['ctx']['error']}"
    else:
        detail = f"{'.'.join(map(str, first['loc'][1:])) or 'the body'}: {first['msg']}"
    return EscapedJSON({"detail": detail}, 422)
