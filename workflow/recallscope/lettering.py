"""Text that matplotlib can draw. Unlike the report's style, importing this changes none of its settings."""

from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font


def drawable(text: str) -> str:
    """Letters that the font lacks are written as their codes, where it would draw empty boxes."""
    return "".join(each if ord(each) in _letters() else f"U+{ord(each):04X}" for each in text)


@cache
def _letters() -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties())).get_charmap())
