"""Tables of annotations: finding the header that fits a format, and saying why none does."""

import re
from collections.abc import Mapping
from functools import partial

from tercet.data.formats import ROW_FORMATS
from tercet.data.formats.mapped import Mapped
from tercet.data.formats.near_misses import explain
from tercet.data.input import TextFile
from tercet.data.input.table_rows import SEPARATORS, Table, open_table
from tercet.errors import option

# In the order tried.
_USUAL = "review csv deepke semeval records casrel spert head-tail klue tacred opennre"


def formats(file: TextFile, asked: str) -> dict[str, Mapped]:
    """Those that a file's header may show."""
    # Its verdicts count even if a review sheet is called plain CSV.
    names = ["review"] * (asked == "csv") + [asked] if asked else _USUAL.split()
    if not any("<e1>" in line for line in file.opening):
        names = [name for name in names if name != "semeval"]
    return {name: f for name in names if isinstance(f := ROW_FORMATS.get(name), Mapped)}


def fitting(formats: Mapping[str, Mapped], names: list[str]) -> str:
    """The first of `formats` whose columns a header names, if any."""
    return next((name for name, format in formats.items() if not format.missing(names)), "")


def find(file: TextFile, formats: Mapping[str, Mapped]) -> tuple[str, Table] | None:
    """The format of the first header that fits one, and the table under that header."""
    fits = partial(fitting, formats)

    def choose(names: list[str]) -> list[str]:
        return [key for (key, _), *_ in formats[fits(names)].plan(names).values()]

    def needed(names: list[str]) -> int:
        """Left alone, a footer or half a row would pass for a text without triples."""
        plan = (format := formats[fits(names)]).plan(names)
        return 1 + max(names.index(plan[role][0][0]) for role in format.required if role in plan)

    table = open_table(file, fits, choose, needed=needed)
    return (fits(table.names), table) if table else None


def no_header(name: str, lines: list[str], format: Mapped) -> str:
    """Why a file is not a table, from the line that comes closest to being its header."""
    found = [re.split(f"[{SEPARATORS}]", line, maxsplit=1000) for line in lines]
    if cause := explain({cell.strip('"\r\n'): "" for cell in found[0]}):
        return f"{name}: {cause}"
    missing = [format.missing(names) for names in found]
    fewest = min(missing, key=len)
    *first, last = map(format.titles.__getitem__, format.required)
    needed = f"a table needs a header with the columns {', '.join(first)} and {last}"
    if 0 < len(fewest) < len(format.required):
        return (
            f"{name}, line {missing.index(fewest) + 1}: no column named "
            f"{' or '.join(map(format.titles.__getitem__, fewest))}; {needed}. "
            f"{option('fields', f'{fewest[0]}=NAME', flag='--field')} names another column"
        )
    return (
        f"{name} is in no known format, and {needed}, separated by commas, tabs, semicolons or "
        f"bars. {option('fields', 'ROLE=NAME', flag='--field')} names other columns"
    )
