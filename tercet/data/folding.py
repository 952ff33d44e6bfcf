"""Spelling without case, accents, width, or the shape of quotes, dashes and spaces."""

import unicodedata
from functools import lru_cache

# Letters whose stroke or dot Unicode does not decompose, and typographic punctuation.
_PLAIN = str.maketrans("øłđı‘’“”‐–—−", "oldi''\"\"----")


@lru_cache(maxsize=1 << 16)
def _fold_character(character: str) -> str:
    if character.isspace():
        return " "
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    # Only accents go: the marks of Devanagari, Thai or kana tell words apart.
    return "".join(c for c in decomposed if not "\u0300" <= c <= "\u036f").translate(_PLAIN)


def fold_with_offsets(text: str) -> tuple[str, dict[int, int]]:
    """The folded text, and the offset in `text` of each folded offset between two characters.

    Folding changes lengths (ß is ss, 한 is three letters), so some offsets have no counterpart.
    """
    pieces: list[str] = []
    offsets: dict[int, int] = {}
    length = 0
    for offset, character in enumerate(text):
        piece = _fold_character(character)
        if piece and not (piece == " " and pieces[-1:] == [" "]):
            offsets[length] = offset
            pieces.append(piece)
            length += len(piece)
    offsets[length] = len(text)
    return "".join(pieces), offsets


def fold(text: str) -> str:
    return fold_with_offsets(text)[0]
