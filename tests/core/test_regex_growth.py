"""No pattern that meets users' text takes more than linear time. Steps are counted, not timed."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from regex_steps import steps

from tercet.core import abbreviations, layout, sentences

# How each pattern is used, and pieces of text that lead into its parts.
PATTERNS = {
    layout._LINE: ("finditer", ["a", "\r", "\n"]),
    layout._MARKER: ("match", [" ", ">", "> ", "- ", "#", "1", ".1", "("]),
    layout._QUOTING: ("match", [" ", ">", "> "]),
    layout._RULE: ("fullmatch", [" ", "\t", "--", "- ", "```", "a"]),
    layout._INLINE: ("finditer", ["a", " _a", "*", "[", "[a](", "(a)", "(", "`"]),
    layout._INVISIBLE: ("finditer", ["\u00ad", "a"]),
    layout._ODD_SPACE: ("finditer", [" ", "\t", "a"]),
    layout._MARKUP_SIGN: ("finditer", [" ", "a"]),
    layout._UNFINISHED: ("finditer", ["a", " a", ","]),
    sentences._BREAK: ("finditer", [".", " ", "a", '"', ".](", "[1", "。", "( "]),
    abbreviations._INITIALS: ("fullmatch", ["a", "A.", "."]),
    abbreviations._LAST_WORD: ("finditer", ["a", ".", " "]),
}


def is_linear(pattern, method, start, piece, end):
    """Each further stretch of text costs about what the last one did."""
    small, middle, large = (steps(pattern, start + piece * n + end, method) for n in (12, 24, 36))
    return large - middle <= 1.2 * (middle - small) + 10


def test_every_pattern_is_listed():
    values = [
        value for module in (abbreviations, layout, sentences) for value in vars(module).values()
    ]
    assert {value for value in values if isinstance(value, re.Pattern)} == PATTERNS.keys()


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: ascii(pattern.pattern[:20]))
def test_a_repeated_piece_costs_linear_time(pattern):
    method, pieces = PATTERNS[pattern]
    for parts in product(["", *pieces], pieces):
        assert is_linear(pattern, method, *parts, "!"), parts


@given(st.data(), st.sampled_from(list(PATTERNS)))
def test_so_does_a_mix_of_pieces(data, pattern):
    method, pieces = PATTERNS[pattern]
    mixes = st.lists(st.sampled_from(pieces), max_size=2).map("".join)
    assert is_linear(pattern, method, *data.draw(st.tuples(mixes, mixes, mixes)))


@pytest.mark.parametrize(
    ("pattern", "method"), [(r"-[- ]{2,}\s*", "fullmatch"), (r"\s+x", "finditer")]
)
def test_the_count_shows_a_quadratic_pattern(pattern, method):
    assert not is_linear(re.compile(pattern), method, "--", " ", "!")


def test_a_long_run_of_spaces_after_dashes_is_no_rule():
    assert layout.plain_text("--" + " " * 100_000 + "x")[0] == "-- x"
