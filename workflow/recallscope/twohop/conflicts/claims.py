"""The claims about a sentence before the question (§7.2). The paper has plots for them, and no figures."""

from collections.abc import Iterator
from functools import partial

from recallscope.report.claims.declare import LEVEL, MOST_DAMAGE, Check, Claim, Contrast, Control, at_most
from recallscope.report.claims.rule import p_beyond
from recallscope.report.statistics import MINIMUM_CLUSTERS, Estimate
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.evidence import ChainEvidence
from recallscope.twohop.scores.claims import HOPS, MARGIN, ScoreReader, readings

HARMLESS = 10  # percent: about the paper's fall from one hop to two
_NEEDS = "It needs no_cot in twohop.conflicts.promptings, and other facts to make the sentence from."


def _change(
    chains: ChainEvidence, hop: int, context: str, other: str = "none", read: ScoreReader | None = None
) -> Estimate:
    """The score after one sentence minus that after another, as a percentage of the score after none."""
    read = read or ScoreReader(chains)
    after, before = (
        read(CONTEXT_SCORES, prompting="no_cot", hop=hop, context=name) for name in (context, other)
    )
    plain = read.base(CONTEXT_SCORES, prompting="no_cot", hop=hop, context="none")
    return chains.percent_of(after - before, plain)


def _collapse(chains: ChainEvidence, context: str, words: str) -> Check:
    collapsed = chains.rate(chains.values(CONTEXT_ANSWERS, "collapsed", prompting="no_cot", context=context))
    return at_most(
        f"the share of replies that collapse after {words}", collapsed, MOST_DAMAGE, "replies collapse"
    )


def _conflict(chains: ChainEvidence) -> Iterator[Contrast]:
    for hop in HOPS:
        change = partial(_change, chains, hop, f"conflict{hop}")
        others = {"a true": f"true{hop}", "a neutral": f"neutral{hop}", "an unrelated": "distraction"}
        yield Contrast(
            f"the change in hop {hop}'s KN score after a false sentence",
            change(),
            "%",
            margin=MARGIN,
            controls=[
                *(Control(f"beyond {words} sentence", change(other)) for words, other in others.items()),
                *(
                    Control(what, change(read=read))
                    for what, read in readings(chains, "matched", "strict").items()
                ),
            ],
            checks=[_collapse(chains, f"conflict{hop}", f"a false hop {hop}")],
        )


def _moves(chains: ChainEvidence, hop: int) -> Check:
    """Neurons that no sentence moves are unharmed by any, whatever they stand for.

    Matched neurons are also unharmed when the claim is true, so that alone cannot count against it. The
    fact's own neurons must differ from them, after some sentence, by as much as the claim rules out.
    """
    (beyond_matched,) = readings(chains, "matched").values()
    contexts = f"true{hop}", f"conflict{hop}", "distraction"
    changes = [_change(chains, hop, context, read=beyond_matched) for context in contexts]
    known = [change for change in changes if change.clusters >= MINIMUM_CLUSTERS]
    clear = [c for c in known if min(p_beyond(c, 0, sign) for sign in (1, -1)) < LEVEL / len(known)]
    largest = max(clear or known or changes[:1], key=lambda change: abs(change.value))
    what = (
        f"the most that any sentence moves hop {hop}'s own neurons beyond matched ones "
        f"(clearly, and by at least {HARMLESS}%)"
    )
    return Check(what, largest, "%", not (clear and abs(largest.value) >= HARMLESS) if known else None)


def _distraction(chains: ChainEvidence) -> Iterator[Contrast]:
    for hop in HOPS:
        change = partial(_change, chains, hop, "distraction")
        yield Contrast(
            f"the change in hop {hop}'s KN score after an unrelated sentence",
            change(),
            "%",
            threshold=-HARMLESS,
            kind="bound",
            controls=[Control(what, change(read=read)) for what, read in readings(chains, "strict").items()],
            checks=[_moves(chains, hop), _collapse(chains, "distraction", "an unrelated sentence")],
        )


CLAIMS = [
    Claim(
        "conflict_raises_recall",
        "twohop",
        "A sentence that contradicts a fact strengthens its recall.",
        _conflict,
        [CONTEXT_SCORES, CONTEXT_ANSWERS],
        needs=_NEEDS,
    ),
    Claim(
        "distraction_is_harmless",
        "twohop",
        "An unrelated sentence does not weaken recall.",
        _distraction,
        [CONTEXT_SCORES, CONTEXT_ANSWERS],
        needs=_NEEDS,
    ),
]
