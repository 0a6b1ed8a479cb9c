"""Text that matplotlib can draw. Unlike the report's style, importing this changes none of its settings."""

from collections.abc import Container
from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, get_font


def drawable(text: str) -> str:
    """Letters that the current fonts lack are written as their codes, where they would be empty boxes."""
    fonts = [letters(findfont(FontProperties(family=[family]))) for family in rcParams["font.family"]]
    return with_codes(text, {each for each in text if not any(ord(each) in font for font in fonts)})


def with_codes(text: str, lacking: Container[str]) -> str:
    return "".join(f"U+{ord(each):04X}" if each in lacking else each for each in text)


@cache
def letters(font_file: str) -> frozenset[int]:
    return frozenset(get_font(font_file).get_charmap())
