"""A client of an OpenAI-compatible chat endpoint, for several threads at once."""

import hashlib
import json
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from typing import Any

import httpx
import tenacity

from tercet.errors import TercetError, option
from tercet.labelling.completion import Reply, read_error, read_reply

logger = logging.getLogger(__name__)

# Not OPENAI_API_KEY, which would then go to whichever endpoint is named.
KEY_VARIABLE = "TERCET_LLM_API_KEY"
ATTEMPTS = 6
# In seconds. A wait doubles with each attempt, and is at least what the server asks for.
FIRST_WAIT = 1.0
LONGEST_WAIT = 600
MAX_RESPONSE_BYTES = 10_000_000

# Ollama and Mistral know only this name of the limit. OpenAI's reasoning models refuse both fields.
DEFAULTS = {"temperature": 0, "max_tokens": 4096}

_PATH = "/chat/completions"
_TOKEN_LIMITS = {"max_tokens", "max_completion_tokens"}
# OpenRouter answers 403 to a text that its moderation flags.
_REFUSES_TEXT = (400, 403, 413, 422)


class TextError(Exception):
    """One text got no answer. Others still may."""


class _PassingError(Exception):
    """Worth another attempt. `lasting` is what to raise if the last one fails too."""

    def __init__(self, lasting: Exception, status: int | None = None) -> None:
        self.lasting, self.status = lasting, status


class Endpoint:
    """`options` go into every request; one that is None takes a default away."""

    def __init__(
        self,
        url: str,
        llm: str,
        options: Mapping[str, Any],
        timeout: float,
        allow_unencrypted_key: bool = False,
    ) -> None:
        self.llm, self._timeout = llm, timeout
        self._url = _chat_url(url)
        self._name = str(self._url.copy_with(query=None))  # A query may hold a secret.
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise TercetError(f"{KEY_VARIABLE} holds a space or a character that no key has")
        if fixed := {"model", "messages", "response_format", "stream"}.intersection(options):
            raise TercetError(f"{option('option')} cannot set {min(fixed)}")
        self._options = {name: value for name, value in options.items() if value is not None}
        chosen = options.keys() | (_TOKEN_LIMITS if _TOKEN_LIMITS & options.keys() else set())
        self._defaults = {name: value for name, value in DEFAULTS.items() if name not in chosen}
        # What decides an answer beside the question. A limit that it kept within does not.
        deciding = {name: value for name, value in options.items() if name not in _TOKEN_LIMITS}
        identity = json.dumps([str(self._url), deciding], sort_keys=True)
        self.digest = hashlib.sha256(identity.encode()).digest()
        local = _is_loopback(self._url.host)
        if self._key and self._url.scheme == "http" and not (local or allow_unencrypted_key):
            raise TercetError(
                f"the key in {KEY_VARIABLE} would go to {self._url.host} unencrypted. Use https, "
                f"unset the key, or give {option('allow_unencrypted_key', True)}"
            )
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=False,
            trust_env=not local,  # A proxy has no business with this machine's own server.
        )
        self._stopped = threading.Event()
        self._why_stopped = "stopped"
        self._quiet_until = self._last_reply = float("-inf")
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            wait=tenacity.wait_exponential(FIRST_WAIT, 30 * FIRST_WAIT)
            + tenacity.wait_random(0, FIRST_WAIT),
            stop=self._is_hopeless,
            sleep=self._wait,
            reraise=True,
        )

    def stop(self, why: str = "stopped") -> None:
        """Send nothing more. Requests that are under way still get their answers."""
        if not self._stopped.is_set():
            self._why_stopped = why
            self._stopped.set()

    def close(self) -> None:
        self._client.close()

    def ask(self, question: Mapping[str, Any]) -> Reply:
        """Raises `TextError` if this question fails, and `TercetError` if any other would too."""
        defaults = self._defaults
        while True:
            request = {"model": self.llm, **defaults, **self._options, **question}
            try:
                reply = self._retrying(self._attempt, request)
            except _PassingError as error:
                raise error.lasting from None
            except TextError as error:
                if not (refused := _refused(defaults, str(error))):
                    raise
                defaults = {name: defaults[name] for name in defaults.keys() - refused}
                continue
            if len(defaults) < len(self._defaults):  # Only now is it sure that they were the cause.
                self._defaults = defaults
            return reply

    def _is_hopeless(self, state: Any) -> bool:
        """A rate limit that lets other requests through is no reason to give up."""
        is_limit = state.outcome.exception().status == 429
        others_pass = time.monotonic() - self._last_reply < FIRST_WAIT * 2**ATTEMPTS
        return state.attempt_number >= ATTEMPTS and not (is_limit and others_pass)

    def _wait(self, seconds: float) -> None:
        """So long, and until the server takes requests again."""
        until = time.monotonic() + seconds
        while not self._stopped.wait(left := max(until, self._quiet_until) - time.monotonic()):
            if left <= 0:
                return
        raise TercetError(self._why_stopped)

    def _attempt(self, request: dict[str, Any]) -> Reply:
        self._wait(0)
        try:
            status, headers, body = self._post(request)
        except httpx.ReadTimeout:
            late = TextError(f"no answer in time; a larger {option('timeout')} may help")
            raise _PassingError(late) from None
        except httpx.RequestError as error:
            cause = self._safe(str(error) or type(error).__name__)
            raise _PassingError(TercetError(f"cannot reach {self._name}: {cause}")) from None
        if status == 200 and (reply := read_reply(body)):
            self._last_reply = time.monotonic()
            return reply
        said, named = read_error(body)
        status = named if named and status == 200 else status
        failure, wait = self._passing_failure(status, headers, said), _asked_wait(headers)
        if wait > LONGEST_WAIT:
            raise TercetError(f"{failure}. It asks for a wait of {wait:,.0f} seconds")
        if wait >= 5 and self._quiet_until <= time.monotonic():
            logger.info("The endpoint is busy; waiting %.0f seconds", wait)
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        raise _PassingError(failure, status)

    def _post(self, request: dict[str, Any]) -> tuple[int, httpx.Headers, bytes]:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        with self._client.stream("POST", self._url, json=request) as response:
            # httpx times each read anew, and some servers send spaces while they work.
            alarm = threading.Timer(deadline - time.monotonic(), _hang_up, [response])
            alarm.daemon = True
            alarm.start()
            try:
                for block in response.iter_bytes():
                    body += block
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise TextError(f"the response is over {MAX_RESPONSE_BYTES:,} bytes")
            finally:
                alarm.cancel()
                if time.monotonic() >= deadline:
                    raise httpx.ReadTimeout("past the deadline")
        return response.status_code, response.headers, bytes(body)

    def _passing_failure(self, status: int, headers: httpx.Headers, said: str) -> Exception:
        """What to raise if further attempts fail too. Raises at once where they are of no use."""
        said = f"HTTP {status}: {self._safe(said)}".removesuffix(": ")
        if status in _REFUSES_TEXT:
            raise TextError(said)
        if status == 200:
            return TextError(f"the response is no chat completion: {said}")
        if status in (408, 500, 504):
            return TextError(said)
        if status in (409, 429) or status > 501:
            return TercetError(f"{self._name} keeps answering {said}")
        advice = f"Check {option('endpoint')}, which usually ends in /v1, and {option('llm')}"
        if status in (401, 402):
            advice = (
                f"Check the key in {KEY_VARIABLE}, and its credit"
                if self._key
                else f"Set {KEY_VARIABLE}"
            )
        elif "location" in headers:
            target = self._safe(headers["location"].partition("?")[0])
            advice = f"It redirects to {target}. If you trust it, give it as {option('endpoint')}"
        raise TercetError(f"{self._name} answers {said.rstrip('.')}. {advice}")

    def _safe(self, text: str) -> str:
        """A server's words, fit for a log: some quote the key that they refuse."""
        text = text.replace(self._key, "[key]") if self._key else text
        return "".join(filter(str.isprintable, " ".join(text.split())))[:300]


def _hang_up(response: httpx.Response) -> None:
    """Unlike closing the response, this ends a read that another thread is waiting in."""
    with suppress(OSError):
        response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)


def _refused(defaults: Mapping[str, Any], message: str) -> set[str]:
    """vLLM refuses a limit that its context has no room for, and may not name the field."""
    message = message.replace("maximum context length", "max_tokens")
    return {name for name in defaults if name in message}


def _chat_url(given: str) -> httpx.URL:
    try:
        url = httpx.URL(given)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise TercetError(
            f"{option('endpoint')} must be an address such as http://127.0.0.1:8080/v1"
        )
    if url.userinfo:
        raise TercetError(f"{option('endpoint')} must hold no name or password; set {KEY_VARIABLE}")
    return url.copy_with(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _asked_wait(headers: httpx.Headers) -> float:
    """`Retry-After`, which is seconds or a date."""
    value = headers.get("retry-after", "").strip()
    with suppress(ValueError, OverflowError):
        return mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    return 0
