"""The knowledge filter's measurement: does the model answer each single-hop question?"""

import logging
from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.errors import RecallscopeError
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.grader import Grader

log = logging.getLogger(__name__)


def ask_facts(
    asker: Asker, facts: pd.DataFrame, questions: pd.DataFrame, grader: Grader | None = None
) -> Iterator[dict[str, Any]]:
    grader = grader or Grader(facts)
    asked = questions.merge(facts[["fact_id", "answers"]]).sort_values(["fact_id", "paraphrase"])
    replies = asker.ask([Ask(question) for question in asked.question], "single-hop questions")
    for row, reply in zip(asked.itertuples(), replies, strict=True):
        yield {
            "model": asker.model.name,
            "fact_id": row.fact_id,
            "paraphrase": row.paraphrase,
            "question": row.question,
            "reply": reply.answer,
            **reply.graded(grader.is_right(row.question, reply.answer, row.answers)),
        }


def too_long(asker: Asker, chains: pd.DataFrame, questions: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The questions that do not fit the model, of the chains that have one of these questions' facts."""
    unfit = questions.loc[[not asker.fits(Ask(question)) for question in questions.question]]
    by_fact = unfit.groupby("fact_id").question.agg(list).to_dict() if len(unfit) else {}
    first_hops = set(questions.fact_id)
    for chain in chains.itertuples():
        found = [*by_fact.get(chain.fact1_id, ()), *by_fact.get(chain.fact2_id, ())]
        if chain.fact1_id in first_hops and not asker.fits(Ask(chain.question)):
            found.append(chain.question)
        for question in found:
            log.warning("Too long for %s, so its chain is left out: %.80s…", asker.model.name, question)
            yield {"model": asker.model.name, "chain_id": chain.chain_id, "question": question}


def require_room_to_reason(asker: Asker, chains: pd.DataFrame) -> None:
    """A later job would fail on a chain that the filter keeps, but that is too long under this prompting."""
    unfit = [question for question in chains.question if not asker.fits(Ask(question))]
    if unfit:
        limit = "thinking_tokens" if asker.prompting == "thinking" else "reasoning_tokens"
        shots = " or twohop.prompts.shots" * (asker.prompting == "few_shot")
        raise RecallscopeError(
            f"Under {asker.prompting}, {len(unfit)} of {len(chains)} two-hop questions do not fit the "
            f"{asker.model.context} tokens that {asker.model.name} can read, such as '{unfit[0][:80]}'. "
            f"Shorten them, lower twohop.prompts.{limit}{shots}, or leave out that prompting."
        )
