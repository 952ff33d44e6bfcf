"""No pattern that meets users' text takes more than linear time. Steps are counted, not timed."""

import re
from itertools import product

import pytest
from regex_steps import steps

from tercet.graph import alias_table, linking, markup, names

MATCHED = {linking._BRACKETS, linking._SPEAKS, linking._HEADLINE}
WHOLE = {alias_table._ALIAS, alias_table._CANONICAL, alias_table._NAME, alias_table._ID}
PATTERNS = markup._PAIRS + [
    value
    for module in (alias_table, linking, names)
    for value in vars(module).values()
    if isinstance(value, re.Pattern)
]


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: ascii(pattern.pattern[:20]))
def test_a_repeated_piece_costs_linear_time(pattern):
    method = "match" if pattern in MATCHED else "fullmatch" if pattern in WHOLE else "finditer"
    pieces = [" ", "a", "1.", "(", "-\n", "*", "_a ", "[a](", "<a ", "`"]
    for start, piece in product(["", "(", "a-", "1"], pieces):
        small, middle, large = (steps(pattern, start + piece * n, method) for n in (12, 24, 36))
        assert large - middle <= 1.2 * (middle - small) + 10, (start, piece)
