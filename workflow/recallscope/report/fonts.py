"""Names in any script: a letter that the figures' font lacks comes from an installed font that has it."""

import textwrap
from functools import cache
from pathlib import Path
from unicodedata import category, east_asian_width

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

from recallscope.lettering import letters, with_codes

FONT = "DejaVu Sans"  # it comes with matplotlib


def drawable(text: str) -> str:
    """Letters that no installed font has are written as their codes, where they would be empty boxes."""
    return with_codes(text, {each for each in text if each != "\n" and _family(each) is None})


def wrapped(text: str, width: int, lines: int = 2) -> str:
    """In at most so many lines, each no wider than `width` letters of ordinary text."""
    text = drawable(" ".join(text.split()))
    for most in range(width, 1, -1):
        every = textwrap.wrap(text, most)
        if len(every) > lines:
            every[lines - 1 :] = [" ".join(every[lines - 1 :])[: most - 1].rstrip() + "…"]
        if all(sum(map(_width, line)) <= width for line in every):
            break
    return "\n".join(every)


def _width(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 1.8
    return 1.25 if letter.isupper() or letter.isdigit() or letter in "+mw" else 0.95


def choose_fonts(figure: Figure) -> bool:
    """Gives each text the fonts that it needs, and tells whether any needed another."""
    borrowed = False
    for axis in figure.findobj(Axis):
        labels = [label.get_text() for label in axis.get_majorticklabels()]
        if (coded := list(map(drawable, labels))) != labels:  # drawing would put the old ones back
            axis.set_ticks(axis.get_majorticklocs(), coded)
    for text in figure.findobj(Text):
        if not (words := text.get_text()).replace("\n", "").isprintable() or not words.isascii():
            text.set_text(drawable(words))
            if others := sorted({family for family in map(_family, words) if family} - {FONT}):
                text.set_fontfamily([FONT, *others])
                borrowed = True
    return borrowed


@cache
def _family(letter: str) -> str | None:
    if _has(FONT, letter):
        return FONT
    for file in () if category(letter) == "Cc" else _installed():
        try:
            if (font := get_font(file)).scalable and font.get_char_index(ord(letter)):
                _register(Path(file).stem.partition("-")[0])
                if _has(font.family_name, letter):
                    return font.family_name
        except (OSError, RuntimeError):  # a damaged font, or one of coloured bitmaps
            continue
    return None


def _has(family: str, letter: str) -> bool:
    faces = (FontProperties(family=[family], weight=weight) for weight in ("normal", "bold"))
    return all(ord(letter) in letters(findfont(face)) for face in faces)


@cache
def _register(name: str) -> None:
    """Every weight of a font, since matplotlib's own list misses those installed after its first use."""
    for file in _installed():
        if Path(file).stem.partition("-")[0] == name:
            fontManager.addfont(file)


@cache
def _installed() -> list[str]:
    return sorted(findSystemFonts(), key=lambda file: ("sans" not in file.lower(), file))
