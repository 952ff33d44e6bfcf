"""Watch the memory of `tercet serve`, under clients on the loopback that send a text at a time.

It exits non-zero if the server, with its workers, grows by a twentieth after the first half of its
requests. Runs on Linux.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice

import psutil

CLIENTS = 16
MEMORY_ALLOWANCE = 1.05
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@contextmanager
def server(model: str) -> Iterator[int]:
    command = [sys.executable, "-m", "tercet", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if found := re.match(r"Serving on .*:(\d+)", line):
                    yield int(found[1])
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("the server did not start")
        finally:
            process.terminate()


async def ask(connection: Connection, route: str, body: bytes = b"") -> bytes:
    """HTTP by hand, since a client library would take more CPU than the server's own HTTP."""
    reader, writer = connection
    head = f"{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    headers = await reader.readuntil(b"\r\n\r\n")
    answer = await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
    if not headers.startswith(b"HTTP/1.1 200"):
        sys.exit(f"{route} failed: {answer.decode()}")
    return answer


async def send(port: int, texts: Iterable[str], clients: int = CLIENTS) -> None:
    """Send each text once, and check that its own record comes back."""
    waiting = iter(texts)

    async def client() -> None:
        connection = await asyncio.open_connection("127.0.0.1", port)
        for text in waiting:
            answer = await ask(connection, "POST /extract", json.dumps({"texts": [text]}).encode())
            if [record["text"] for record in json.loads(answer)["records"]] != [text]:
                sys.exit(f"wrong answer for {text!r}: {answer.decode()}")
        connection[1].close()

    await asyncio.gather(*(client() for _ in range(clients)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", help="the texts to send")
    parser.add_argument("--requests", type=int, default=100_000)
    options = parser.parse_args()
    from tercet.data.corpus import open_corpus  # The features' benchmark times this import.

    texts = cycle([each.text for each in open_corpus(options.corpus)])
    # No text comes twice, so that anything kept for each text shows.
    unique = (f"{text} {number}" for number, text in enumerate(texts))
    sizes, tenth = [], options.requests // 10
    with server(options.model) as port:
        for done in range(1, 11):
            asyncio.run(send(port, islice(unique, tenth)))
            # What the processes share is counted once.
            processes = psutil.Process().children(recursive=True)
            sizes.append(sum(each.memory_full_info().pss for each in processes) / 2**20)
            print(f"{done * tenth:9,} requests {sizes[-1]:7.1f} MiB", flush=True)
    if max(sizes) > MEMORY_ALLOWANCE * sizes[4]:
        sys.exit("memory grows with the requests")


if __name__ == "__main__":
    main()
