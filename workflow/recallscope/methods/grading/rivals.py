"""The other entities of a data set, which a reply may name in the answer's place."""

from collections import Counter
from collections.abc import Iterable, Sequence

from recallscope.methods.grading.names import NameIndex, countries
from recallscope.methods.grading.terms import Key, key_of


class Rivals(NameIndex):
    """Indexed once, for any number of replies.

    `facts` has each fact's relation and the names of its object, label first. Without them, every rival could
    answer every question.
    """

    def __init__(self, names: Iterable[str] = (), facts: Iterable[tuple[str, Sequence[str]]] = ()) -> None:
        counts = Counter((relation, tuple(answers)) for relation, answers in facts)
        names = list(dict.fromkeys([*names, *(name for _, answers in counts for name in answers)]))
        super().__init__(names)
        self.regions = {key_of(name.rpartition(", ")[2]) for name in names if ", " in name}
        """What stands last in an address, as Texas does in "Paris, Texas"."""
        self._labels = {key_of(label) for _, answers in counts for label in answers[:1]}
        self._relations: dict[Key, Counter[str]] = {}
        for (relation, answers), count in counts.items():
            for key in set(map(key_of, answers)):
                self._relations.setdefault(key, Counter())[relation] += count

    def is_same_kind(self, rival: Key, answer: Key) -> bool:
        """Whether a rival answers one of the relations that the answer does."""
        if answer not in self._relations:
            return rival in self
        own = self._relations[answer]
        # A country is now and then a birthplace. That does not make the alias "Milan, Italy" its rival.
        least = max(own.values()) if answer in countries() and rival not in self._labels else 1
        return any(own[relation] >= least for relation in self._relations.get(rival, ()))
