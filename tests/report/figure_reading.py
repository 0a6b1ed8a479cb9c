"""What a reader sees in a figure."""

from itertools import combinations

from matplotlib.collections import PathCollection
from matplotlib.text import Text


def dots_of(axes):
    """Each dot of `grouped_dots`, by the label that stands on its row."""
    labels = axes.yaxis.get_major_formatter()
    (dots,) = (each for each in axes.collections if isinstance(each, PathCollection))
    return {labels(y): x for x, y in dots.get_offsets().tolist() if x is not None}


def headings_of(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_gid() == "heading"]


def drawn_texts(figure):
    """Each text that drawing puts on the page, with its box in pixels."""
    seen, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            box, lines = Text.get_window_extent(text, renderer).frozen(), text.get_text().split("\n")
            box.y1 -= box.height * lines.count(" ") / len(lines)  # a title's empty lines hold its heading
            seen[text] = box

    Text.draw = record
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = draw
    return seen


def faults_in_print(figure):
    """On a page with 6.5 by 9 inches of text, and with no type under 7 points."""
    if figure.get_figwidth() > 6.5:
        yield "wider than a page"
    if figure.get_figheight() > 9:
        yield "taller than a page"
    boxes, page = drawn_texts(figure), figure.bbox.padded(1)
    for text, box in boxes.items():
        if text.get_fontsize() < 7:
            yield f"{text.get_text()!r} is small"
        if page.count_contains(box.corners()) < 4:
            yield f"{text.get_text()!r} is cut off"
    level = [text for text in boxes if text.get_rotation() % 90 == 0]  # a slanted one's box is mostly empty
    for one, other in combinations(level, 2):
        if boxes[one].padded(-2).overlaps(boxes[other]):
            yield f"{one.get_text()!r} meets {other.get_text()!r}"
