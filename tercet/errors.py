"""The error for mistakes that a user can fix, and the advice that it gives."""

from collections.abc import Iterator
from contextlib import contextmanager

_on_command_line = False


class TercetError(ValueError):
    """A bad file, row, option or model. The message names the cause; the command prints it."""


def option(name: str, value: object = None, *, flag: str | None = None) -> str:
    """An option as its user types it: `--input-format csv`, or in Python `input_format='csv'`.

    `flag` is for the few flags whose argument has another name.
    """
    if not _on_command_line:
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    flag = flag or f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"


@contextmanager
def command_line(active: bool = True) -> Iterator[None]:
    """Inside, and in every thread, advice names flags; or, if not `active`, arguments."""
    global _on_command_line
    before, _on_command_line = _on_command_line, active
    try:
        yield
    finally:
        _on_command_line = before
