"""The error for mistakes that a user can fix."""


class TercetError(ValueError):
    """A bad file, row, option or model. The message names the cause; the command prints it."""
