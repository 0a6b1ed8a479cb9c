"""Finding words and phrases in English text, whatever their case and ending."""

import re
from collections.abc import Iterable
from typing import NamedTuple

Span = tuple[int, int]
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]{1,2}\b)?")
_FUNCTION_WORDS = """
a able about above across after afterwards again against ago all almost along already also although always
am among an and another answer any anyone anything are around as at away be because been before being below
between both but by called can cannot considered could did do does doing done down during each either else
enough even ever every everyone everything few for from further generally get gets getting got had has have
having he her here hers herself him himself his how however i if in indeed instead into is it its itself
just kind known least less like likely lot made make makes making many may me means might more most much
must my need needed needs neither never next no none nor not nothing now of off often on once one only onto
or other others otherwise our out over own per probably quite rather really same several shall she should
since so some someone something sometimes sort still such than that the their theirs them themselves then
there therefore these they thing things this those though through thus to too toward towards type typically
under until up upon us use used uses using usually very was we were what when where whether which while who
whom whose why will with within without would yes yet you your
"""
_STOP = frozenset(_FUNCTION_WORDS.split())


class Word(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def stem(self) -> str:
        return stem(self.text)

    @property
    def is_content(self) -> bool:
        plain = self.text.casefold()
        return len(plain) > 1 and plain not in _STOP and not re.search("['’]", plain)


def stem(word: str) -> str:
    """A word without its case, or the ending of a plural, a tense or a participle."""
    plain = re.sub(r"(?<=\w\w)ie[sd]$", "y", word.casefold())
    plain = re.sub(r"(?<=\w\w[^s])s$", "", plain)
    return re.sub(r"(?<=\w{3})(?:ing|ed|e)$", "", plain)


def words(text: str) -> list[Word]:
    """The words of a text. A possessive ending is no part of its word."""
    plain = ((re.sub("['’]s$", "", match[0]), match.start()) for match in _WORD.finditer(text))
    return [Word(word, start, start + len(word)) for word, start in plain]


def stems(*texts: str) -> set[str]:
    return {word.stem for text in texts for word in words(text)}


def new_words(texts: Iterable[str], known: set[str]) -> list[str]:
    """The texts' content words whose stems are not among `known`, each once."""
    found: dict[str, str] = {}
    for word in (word for text in texts for word in words(text)):
        if word.is_content and word.stem not in known:
            found.setdefault(word.stem, word.text)
    return list(found.values())


def mentions(text: str, phrase: str, exact: bool = False) -> list[Span]:
    """Where a phrase occurs as whole words. Unless `exact`, their endings may differ."""

    def keys(some: list[Word]) -> list[str]:
        return [word.text.casefold() if exact else word.stem for word in some]

    all_words, wanted = words(text), keys(words(phrase))
    said, spans, index = keys(all_words), [], 0
    while wanted and index + len(wanted) <= len(said):
        if said[index : index + len(wanted)] == wanted:
            spans.append((all_words[index].start, all_words[index + len(wanted) - 1].end))
            index += len(wanted)
        else:
            index += 1
    return spans


def closest_mentions(text: str, phrase: str) -> list[Span]:
    """The occurrences as it is spelt, or else with other endings."""
    return mentions(text, phrase, exact=True) or mentions(text, phrase)


def first_mention(text: str, phrase: str) -> Span | None:
    return next(iter(closest_mentions(text, phrase)), None)


def shared_phrases(first: str, second: str) -> list[Span]:
    """The runs of content words in `first` that `second` has too: longest first, then in `second`'s order."""
    ours, theirs = words(first), words(second)
    runs: list[tuple[int, int, Span]] = []
    for start, word in enumerate(ours):
        for other in (index for index, each in enumerate(theirs) if each.stem == word.stem):
            for length, (one, two) in enumerate(zip(ours[start:], theirs[other:], strict=False), 1):
                if not one.is_content or one.stem != two.stem:
                    break
                runs.append((-length, other, (word.start, one.end)))
    return list(dict.fromkeys(span for _, _, span in sorted(runs)))
