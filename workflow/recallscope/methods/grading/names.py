"""Finding names in text, in a time that does not grow with their number."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

import regex
from babel import Locale

from recallscope.methods.grading.terms import FUNCTION_WORDS, Key, Term, key_of, terms, without_article

_SHORT = 3  # letters; inside a sentence, "us" or "de" is more often something else
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
NUMBER_WORDS = _NUMBER_WORDS.split()
# Unicode's list of territories gives each one English name, and replies use these too.
_OTHER_COUNTRY_NAMES = """USA|US|United States of America|UK|Great Britain|England|Scotland|Wales|
Northern Ireland|Czech Republic|Turkey|Myanmar|Soviet Union|USSR|
People's Republic of China|Republic of Ireland|Ivory Coast|
Democratic Republic of the Congo|Republic of the Congo"""


class NameIndex:
    """Names by their keys, each with and without its article."""

    def __init__(self, names: Iterable[str]) -> None:
        self.spellings: dict[Key, list[str]] = {}
        self._longest: dict[str, int] = {}
        for name in names:
            for key in {key_of(name), without_article(key_of(name))} - {()}:
                self.spellings.setdefault(key, []).append(name)
                self._longest[key[0]] = max(self._longest.get(key[0], 0), len(key))

    def __contains__(self, key: Key) -> bool:
        return key in self.spellings

    def find(self, text: str, said: Sequence[Term]) -> Iterator[tuple[int, int]]:
        """Each run of the text's terms that is one of the names, as the bounds of a slice."""
        keys = tuple(term.key for term in said)
        for first, key in enumerate(keys):
            for last in range(first + 1, min(first + self._longest.get(key, 0), len(keys)) + 1):
                names = self.spellings.get(keys[first:last], ())
                if any(_is_meant(name, text, said, first, last) for name in names):
                    yield first, last


@lru_cache(maxsize=1024)
def indexed(names: tuple[str, ...]) -> NameIndex:
    return NameIndex(names)


@cache
def countries() -> NameIndex:
    listed = [name for code, name in Locale("en").territories.items() if code.isalpha()]
    return NameIndex([*listed, *_OTHER_COUNTRY_NAMES.split("|")])


def _is_meant(name: str, text: str, said: Sequence[Term], first: int, last: int) -> bool:
    """Whether terms that spell a name stand for it."""
    if last - first == len(said):
        return True
    written, key = said[first].text, said[first].key
    if last - first < len(key_of(name)) and first and not _opens_phrase(text, said, first):
        return False  # another word stands in the article's place: B minor is not A minor
    closes = last == len(said) or not regex.fullmatch(r" *", text[said[last - 1].end : said[last].start])
    if last - first > 1 or key[-1].isdigit() or (len(key) > _SHORT and key not in FUNCTION_WORDS):
        return True
    if key.upper() == key.lower():  # a script without capitals
        return len(key) > 1 or closes
    apart = closes and _opens_phrase(text, said, first)
    if not any(_capitals(term.text) == _capitals(written) for term in terms(name) if term.key == key):
        return apart and len(key) == _SHORT and key not in FUNCTION_WORDS
    if key in FUNCTION_WORDS:  # "the symbol is He", but not "He was born"
        return (len(key) > 1 and written.isupper()) or (closes and first > 0 and not written.islower())
    return len(key) == _SHORT or not written.islower() or apart


def _opens_phrase(text: str, said: Sequence[Term], at: int) -> bool:
    return not at or said[at - 1].key in FUNCTION_WORDS or text[said[at - 1].end : said[at].start] not in " -"


def _capitals(word: str) -> list[bool]:
    return [letter.isupper() for letter in word if letter.isalpha()]
