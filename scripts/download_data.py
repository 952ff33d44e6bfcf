"""Download the benchmark data sets into data/NAME/, from fixed commits, and check their hashes."""

import argparse
import hashlib
import shutil
import sys
import tomllib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

SOURCES = Path(__file__).resolve().with_name("data_sources.toml")
GITHUB = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 60


def has_hash(path: Path, sha256: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def download(url: str, target: Path, sha256: str) -> None:
    """`target` changes only once the whole file has arrived and is the right one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.partial")
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response, partial.open("wb") as file:
            shutil.copyfileobj(response, file)
        if not has_hash(partial, sha256):
            raise ValueError(f"its SHA-256 is not {sha256}: it was cut short or has changed")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def main(arguments: list[str] | None = None) -> None:
    sources = tomllib.loads(SOURCES.read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(sources)} (all)")
    parser.add_argument("--output", type=Path, default=Path("data"), help="folder (%(default)s)")
    parser.add_argument("--base-url", default=GITHUB, help="a mirror of %(default)s")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in sources]:
        parser.error(f"no data set {', '.join(unknown)}: choose from {', '.join(sources)}")

    failed = []
    for name in options.names or sources:
        source = sources[name]
        print(f"{name}: by {source['credit']}. Licence: {source['licence']}.")
        root = f"{options.base_url.rstrip('/')}/{source['repository']}/{source['commit']}"
        for file_name, file in source["files"].items():
            target, url = options.output / name / file_name, f"{root}/{file['path']}"
            try:
                if has_hash(target, file["sha256"]):
                    print(f"  {target}: already here")
                    continue
                download(url, target, file["sha256"])
                print(f"  {target}: downloaded")
            except (OSError, HTTPException, ValueError) as error:
                # One mirror going away should not cost the other data sets.
                print(f"error: cannot save {url} as {target}: {error}", file=sys.stderr)
                failed.append(name)
                break
    if failed:
        sys.exit(f"error: incomplete: {', '.join(failed)}. Run again to fetch what is missing.")


if __name__ == "__main__":
    main()
