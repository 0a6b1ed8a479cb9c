"""Splitting text into terms: words, numbers and signs, each with a key that its other spellings share."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex
from anyascii import anyascii

Key = tuple[str, ...]
ARTICLES = frozenset({"a", "an", "the"})

# These scripts show no word's end (Korean joins its particles on), so each character is a term.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_KATAKANA = r"\p{Katakana}ーｰﾞﾟ"
_LETTER = rf"[\p{{L}}--[{_UNSPACED}{_KATAKANA}]]"
_INSIDE = rf"[{_LETTER}\p{{N}}\p{{M}}\u00ad\u200c\u200d]"
_TERM = regex.compile(
    rf"""
      (?<!{_INSIDE}) {_LETTER} (?: \.{_LETTER} | \.[ -]{_LETTER}(?=\.) )+ (?!{_INSIDE})   # J. K., U.S.A
    | (?<!{_INSIDE}) \p{{Lu}} (?:[ ]\p{{Lu}})+ (?=[ ]\p{{Lu}}\p{{Ll}})                    # J K Rowling
    | (?P<number> (?: (?<!{_INSIDE}|[-–+%)]) [-−–+] )? (?: (?<![\w.]) \. )?
        \d+ (?: [.,:/]\d+ | [\u00a0\u202f\u2009]\d{{3}}(?!\d) )* (?: [eE^][-+]?\d+ )? )
      (?: (?:st|nd|rd|th|s)(?!{_INSIDE}) | (?!BC|AD)[\p{{Lu}}\p{{No}}]{_INSIDE}* )?       # 3rd, 3M; not 3km
    | [{_KATAKANA}][{_KATAKANA}\p{{M}}]*
    | [[{_UNSPACED}]&&[\p{{L}}\p{{N}}]] \p{{M}}*
    | (?:A|B|AB|O)[-−](?!\w)                                                              # blood groups
    | [{_LETTER}\p{{N}}] {_INSIDE}* (?: ['’](?![sS](?!{_INSIDE})) {_INSIDE}+ )* (?: (?:\+\+?|\#)(?!\w)|[♯♭] )?
    | (?<={_INSIDE}) ['’][sS]
    | [&%+<>=≤≥≠×÷±√∞\p{{Sc}}]
    """,
    regex.VERBOSE | regex.V1,
)
_GROUPED = regex.compile(r"-?\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?")
# Elsewhere a mark makes another letter, and so another word: パ is not バ.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{M}+|[\u0301\p{Cf}]")
_LATIN_OR_DIGIT = regex.compile(r"[[\p{Latin}\d]--\p{ASCII}]", regex.V1)
_ESCAPE = regex.compile(r"\\u([0-9A-Fa-f]{4})")
_SAME = {"&": "and", "bce": "bc", "percent": "%"}

_MARKUP = regex.compile(
    r"""
      \A (?s:.*) </think> | <think> (?s:.*)
    | </?[a-zA-Z][a-zA-Z0-9]* (?:[ ][\w-]+=[^<>]*)? [ ]?/?> | <\|\w+\|> | (?<=&)amp; | &nbsp;
    | \\(?!u[0-9A-Fa-f]{4})[a-zA-Z]+ | (?<=\])\(http[^()\s]*\) | [*`] | ^[ ]*[-•](?=[ ]+\S)
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_MATHS = regex.compile(r"(?<!\d)\$([^\s$](?:[^$\n]*[^\s$])?)\$(?!\d)")  # $4$, but not $4 or $5
_LIST_NUMBER = regex.compile(r"^ *\d{1,2}[.)](?= +\S)", regex.MULTILINE)
_FUNCTION_WORDS = """
a about actually after also although am an and answer apparently are as at be because been before being
between both but by called can cannot certainly clearly could course currently definitely did do does
either finally for from had has have he hence her here his hmm how however i if im in indeed into is it
its known likely may maybe me might most must my named namely neither never no nor not now obviously of
oh ok okay on only or our overall perhaps possibly presumably probably really s she should since so
sorry specifically sure surely than that the their them then there therefore these they this those
though thus to today ultimately us was we well were what when where whereas which while who whose why
will with would yeah yes you your 是 的 为 為 在 は が の で す 은 는 입
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


class Term(NamedTuple):
    key: str
    text: str
    start: int
    end: int


def terms(text: str) -> list[Term]:
    text = _ESCAPE.sub(_unescaped, text)
    found = (Term(_key(match[0], match["number"]), match[0], *match.span()) for match in _TERM.finditer(text))
    return [term for term in found if term.key]


def name_terms(text: str) -> list[Term]:
    """The terms by which names are compared: all but "the", unless there is no other."""
    every = terms(text)
    return [term for term in every if term.key != "the"] or every


@lru_cache(maxsize=100_000)
def key_of(name: str) -> Key:
    return tuple(term.key for term in name_terms(name))


def without_article(key: Key) -> Key:
    """Only an opening "a" can be an article: vitamin A keeps its letter."""
    return key[1:] if len(key) > 1 and key[0] in ARTICLES else key


def without_markup(text: str) -> str:
    """Markdown, HTML, LaTeX and a model's marked thoughts become spaces, so that every span still holds."""
    text = _MATHS.sub(r" \1 ", _MARKUP.sub(_blank, text))
    return str(_LIST_NUMBER.sub(_blank, text)) if len(_LIST_NUMBER.findall(text)) > 1 else text


def is_number(key: str) -> bool:
    return regex.fullmatch(r"-?\d+(?:[.,:/]\d+)*", key) is not None


@lru_cache(maxsize=100_000)
def _key(text: str, number: str | None) -> str:
    if number:
        return _number(_fold(number)) + _fold(text[len(number) :])
    plain = regex.sub(r"[.'’ʼʻ ]|-(?=.)", "", _fold(text))
    return _SAME.get(plain, plain)


def _blank(found: "regex.Match[str]") -> str:
    return " " * len(found[0])


def _unescaped(found: "regex.Match[str]") -> str:
    """Some dumps write ü as its code, with a backslash. Soft hyphens fill its place, so that spans hold."""
    character = chr(int(found[1], 16))
    return character.ljust(len(found[0]), "\u00ad" if character.isalpha() else " ")


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub(
        "", unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    )
    spelt = _LATIN_OR_DIGIT.sub(lambda found: anyascii(found[0]).lower(), unicodedata.normalize("NFC", bare))
    return str(regex.sub("[−–]", "-", spelt)).replace("♯", "#")


def _number(text: str) -> str:
    text = regex.sub(r"^(-?)\.", r"\g<1>0.", text.removeprefix("+"))
    if _GROUPED.fullmatch(text):
        text = regex.sub("[, ]", "", text)
    # Three zeros may be a German thousand, so 7.000 is not 7.
    return text.rstrip("0").rstrip(".") if regex.fullmatch(r"-?\d+\.\d\d?", text) else text
