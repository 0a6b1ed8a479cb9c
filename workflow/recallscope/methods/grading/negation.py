"""Whether a reply names something only to rule it out."""

from collections.abc import Sequence

import regex

from recallscope.methods.grading.pieces import Piece

_REACH = 20  # pieces
_CLAUSE_END = regex.compile(r"[.,;:!?()\n—。，；！？]| [-–] ")
_NEW_CLAUSE = {"but", "however", "so", "because", "although", "though", "而"}
_NOT = {"not", "cannot", "never", "neither", "nor", "doubt", "unlikely", "不"}
_IS = {"is", "was", "are", "were"}
_THINKS = {"think", "believe", "say", "sure", "certain", "know", "true", "doubt", "unlikely"}
_BEFORE = regex.compile(
    r"\b(?:(?<!(?:none|no) other )than|instead of|no longer|except(?: for)?|anything but|unlike|near|non)$"
)
_AFTER = regex.compile(
    r"(?:is|was|are|were|would be) (?:not(?! only)|never|no longer|wrong|incorrect)\b|(?:is|was|are|were)nt\b"
    r"|(?:cannot|cant) be\b|で は [なあ]|じ ゃ な"
)
_NO_DENIAL = regex.compile(r"not (?:only|just)|(?:no|without|without a) doubt|not mistaken")


def is_denied(row: Sequence[Piece], at: int) -> bool:
    start, stop = at, at + 1
    while start > max(at - _REACH, 0) and not _CLAUSE_END.search(row[start].gap):
        start -= 1
    while stop < min(len(row), at + 5) and not _CLAUSE_END.search(row[stop].gap):
        stop += 1
    before = " ".join("not" if piece.is_negated_verb else piece.word or "_" for piece in row[start:at])
    if _BEFORE.search(before) or _AFTER.match(" ".join(piece.word or "_" for piece in row[at + 1 : stop])):
        return True
    denied = doubted = False
    for word in _NO_DENIAL.sub("", before).split():
        # "The one that does not use the euro is Norway" asserts it; "I do not think it is Norway" does not.
        ends = word in _NEW_CLAUSE or (word in _IS and not doubted)
        denied = word in _NOT or (denied and not ends)
        doubted = denied and (doubted or word in _THINKS)
    return denied
