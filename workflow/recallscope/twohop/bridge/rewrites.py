"""With chain of thought: does the answer follow a bridge that is rewritten in the reasoning?"""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.tables.schema import Row
from recallscope.twohop.asking import Answered, Ask, Asker
from recallscope.twohop.grader import Grader
from recallscope.twohop.matching import mention_spans, mentions

NO_BRIDGE = "the reasoning does not name the bridge"
ANSWER_FIRST = "the reasoning names the answer before the bridge"


def rewrite_bridges(asker: Asker, cohort: pd.DataFrame, grader: Grader) -> Iterator[Row]:
    """The rows of `REWRITTEN`."""
    chains = list(cohort[cohort.left_out.isna()].itertuples())
    cases = []
    for chain, reply in zip(chains, asker.ask([Ask(c.question) for c in chains], "chains"), strict=True):
        prompt = asker.request(Ask(chain.question)).tokens
        beginnings = rewritten(asker.model.decode(reply.tokens[: reply.answer_start], after=prompt), chain)
        reason = beginnings if isinstance(beginnings, str) else None
        yield _row(asker, grader, chain, reply, "nothing", "") | {"left_out": reason}
        cases += [] if isinstance(beginnings, str) else [(chain, *each) for each in beginnings.items()]
    replies = asker.go_on([(Ask(chain.question), given) for chain, _, given in cases], "rewritten chains")
    for (chain, place, given), reply in zip(cases, replies, strict=True):
        yield _row(asker, grader, chain, reply, place, given)


def rewritten(reasoning: str, chain: Any) -> dict[str, str] | str:
    """The reasoning up to the bridge, with the donor's bridge in each place; or why there is none.

    The control has that name in the same sentence, so that only its place differs.
    """
    subjects = mention_spans(reasoning, [chain.question[int(chain.subject_start) : int(chain.subject_end)]])

    def in_subject(at: int) -> bool:
        return any(start <= at < end for start, end in subjects)

    bridges, answers = mention_spans(reasoning, chain.bridges), mention_spans(reasoning, chain.answers)

    def in_answer(start: int, end: int) -> bool:  # as "America" is in "North America"
        return any(first <= start and end <= last for first, last in answers)

    named = [span for span in bridges if not in_subject(span[0]) and not in_answer(*span)]
    if not named:
        return NO_BRIDGE
    start, end = named[0]
    if mentions(reasoning[:start], chain.answers):
        return ANSWER_FIRST
    beginnings = {"bridge": reasoning[:start] + chain.donor_bridge}
    breaks = [m.end() for m in re.finditer(r"\n|[.!?]\s", reasoning[:start]) if not in_subject(m.start())]
    words = re.compile(r"[^\W\d]+").finditer(reasoning, max(breaks, default=0), start)
    if word := next((word for word in words if not in_subject(word.start())), None):
        beginnings["other_word"] = (
            reasoning[: word.start()] + chain.donor_bridge + reasoning[word.end() : end]
        )
    return beginnings


def _row(asker: Asker, grader: Grader, chain: Any, reply: Answered, place: str, given: str) -> Row:
    start, end = int(chain.subject_start), int(chain.subject_end)
    # A user's correction of the own question's grade says nothing of the donor's answer.
    donors = chain.question[:start] + chain.donor_subject + chain.question[end:]
    return {
        **asker.run_columns(chain.chain_id),
        **{"rewritten": place, "left_out": None, "given": given},
        **{"reasoning": reply.reasoning, "reply": reply.answer.strip()},
        **reply.graded(grader.is_right(chain.question, reply.answer, chain.answers, chain.bridges)),
        "follows": grader.is_right(donors, reply.answer, chain.donor_answers, [chain.donor_bridge]),
    }
