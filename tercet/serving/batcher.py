"""The queue in which concurrent requests share batches."""

import asyncio
import logging
import math
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastapi import HTTPException, Request

from tercet.core.document import Record
from tercet.core.extractor import Extractor, Options
from tercet.runtime.failures import error_record, extract_each, extract_records
from tercet.runtime.pool import Pool, WorkerLostError
from tercet.serving.limits import LEAST_TEXT_COST, Limits
from tercet.serving.metrics import Metrics

logger = logging.getLogger(__name__)

# Characters in a turn for each token of the backend's batch: about eight batches, enough to sort.
TURN_CHARACTERS_PER_TOKEN = 32
# How long to wait for the clients of a turn to come back: a share of that turn, and in seconds.
WAIT_SHARE = 0.1
LONGEST_WAIT = 0.1


@dataclass(eq=False)
class _Request:
    texts: list[str]
    options: Options
    answer: asyncio.Future[list[Record | str]]
    # How many of the texts have had their turn, and the outcomes so far by position.
    taken: int = 0
    outcomes: dict[int, Record | str] = field(default_factory=dict)

    def fail(self, status: int, cause: str) -> None:
        if not self.answer.done():
            self.answer.set_exception(HTTPException(status, cause))


# Texts, by their request and their position in it.
_Turn = list[tuple[_Request, int]]


class Batcher:
    """Runs the model in turns, one at a time on each worker. A turn takes a text from each waiting
    request, round and round until it is full, so a short request need not wait for the end of a
    long one."""

    def __init__(
        self, extractor: Extractor, pool: Pool | None, limits: Limits, metrics: Metrics
    ) -> None:
        self._extractor, self._pool, self._limits, self._metrics = extractor, pool, limits, metrics
        self._workers = pool.size if pool else 1
        self._thread = ThreadPoolExecutor(1, "tercet-model")
        self._requests: deque[_Request] = deque()
        # The turns under way, and how many workers' cores each takes.
        self._turns: dict[asyncio.Task[None], int] = {}
        self._arrivals = 0
        self._arrived = asyncio.Event()
        self._queued = 0
        self._turn_size = TURN_CHARACTERS_PER_TOKEN * extractor.backend.batch_tokens
        metrics.queue.set_function(lambda: self._queued)
        self._last_turn_failed = False

    async def works(self, options: Options) -> bool:
        """After a failure, tries the model: nobody else sends requests to an unready server."""
        if self._last_turn_failed:
            with suppress(HTTPException):
                await self._wait_in_queue(["A short sentence."], options)
        return not self._last_turn_failed

    async def records(self, items: list[Any], options: Options, client: Request) -> list[Record]:
        """A record for each item, with an "error" where it is no text or the model fails on it."""
        texts = [item for item in items if isinstance(item, str)]
        self._check_size(len(items), sum(map(len, texts)))
        outcomes = iter(await self._wait_in_queue(texts, options, client) if texts else [])
        records = []
        for item in items:
            outcome = next(outcomes) if isinstance(item, str) else f"{item!r:.40} is not a string"
            records.append(error_record(outcome) if isinstance(outcome, str) else outcome)
        self._metrics.count(records)
        return records

    def _check_size(self, texts: int, characters: int) -> None:
        for name, size in (("texts", texts), ("characters", characters)):
            if size > (limit := getattr(self._limits, name)):
                raise HTTPException(413, f"{size:,} {name} are over the limit of {limit:,}")

    async def _wait_in_queue(
        self, texts: list[str], options: Options, client: Request | None = None
    ) -> list[Record | str]:
        cost = sum(map(_cost, texts))
        if self._queued and self._queued + cost > self._limits.queue:
            raise HTTPException(429, "the queue is full; try again", {"Retry-After": "1"})
        request = _Request(texts, options, asyncio.get_running_loop().create_future())
        self._requests.append(request)
        self._queued += cost
        self._arrivals += 1
        self._arrived.set()
        self._start_turns()
        watcher = asyncio.create_task(_give_up_with(client, request)) if client else None
        try:
            return await request.answer
        finally:
            self._queued -= cost
            if watcher:
                watcher.cancel()

    def _start_turns(self, ended: asyncio.Task[None] | None = None) -> None:
        if ended:
            del self._turns[ended]
        while self._requests and sum(self._turns.values()) < self._workers:
            # A few texts are done sooner by the model's own threads, on all the cores.
            here = self._workers == 1 or (
                not self._turns
                and sum(len(r.texts) - r.taken for r in self._requests) <= math.isqrt(self._workers)
            )
            cores = self._workers if here else 1
            room = min(self._turn_size, self._queued * cores / self._workers)
            task = asyncio.create_task(self._run(self._next_turn(room), here))
            task.add_done_callback(self._start_turns)
            self._turns[task] = cores

    async def _run(self, turns: dict[Options, _Turn], here: bool) -> None:
        started = time.monotonic()
        for options, turn in turns.items():
            await self._answer(turn, options, here)
        answered = {r for turn in turns.values() for r, _ in turn if r.answer.done()}
        await self._gather(len(answered), WAIT_SHARE * (time.monotonic() - started))

    async def _gather(self, more: int, seconds: float) -> None:
        """Clients that were just answered tend to ask again at once. Starting without them would
        split the clients into two groups that take turns, with batches half as large."""
        expected = self._arrivals + more
        await asyncio.sleep(0)  # Those answered leave the queue.
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, LONGEST_WAIT)):
                while self._arrivals < expected and self._queued < self._workers * self._turn_size:
                    self._arrived.clear()
                    await self._arrived.wait()

    def _next_turn(self, room: float) -> dict[Options, _Turn]:
        turn: dict[Options, _Turn] = defaultdict(list)
        while self._requests and (room > 0 or not turn):
            request = self._requests.popleft()
            if not request.answer.done():
                turn[request.options].append((request, request.taken))
                room -= _cost(request.texts[request.taken])
                request.taken += 1
                if request.taken < len(request.texts):
                    self._requests.append(request)
        return turn

    async def _answer(self, turn: _Turn, options: Options, here: bool) -> None:
        self._metrics.batch.observe(len(turn))
        try:
            outcomes = await self._extract(options, [r.texts[at] for r, at in turn], here)
        except Exception as error:
            self._last_turn_failed, cause = True, str(error) or type(error).__name__
            logger.error("error: %s", cause)
            for request, _ in turn:
                request.fail(500, cause)
            return
        self._last_turn_failed = False
        for (request, at), outcome in zip(turn, outcomes, strict=True):
            request.outcomes[at] = outcome
            if len(request.outcomes) == len(request.texts) and not request.answer.done():
                request.answer.set_result([each for _, each in sorted(request.outcomes.items())])

    async def _extract(self, options: Options, texts: list[str], here: bool) -> list[Record | str]:
        if self._pool and not here:
            try:
                return await asyncio.wrap_future(self._pool.submit(_outcomes, options, texts))
            except WorkerLostError as error:
                logger.error("The server goes on without its workers, since %s", error)
                self._workers = 1
        work = partial(_outcomes, self._extractor, options, texts)
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _outcomes(extractor: Extractor, options: Options, texts: list[str]) -> list[Record | str]:
    return extract_each(partial(extract_records, extractor, options), texts)


async def _give_up_with(client: Request, request: _Request) -> None:
    await client.receive()  # Once the body is read, the only message left is a disconnection.
    request.fail(499, "the client left")  # nginx's status for it, which only the metrics see.


def _cost(text: str) -> int:
    return max(len(text), LEAST_TEXT_COST)
