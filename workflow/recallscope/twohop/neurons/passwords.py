"""A placebo for localization: copying a password from the question, which needs no knowledge."""

import pandas as pd

from recallscope.config.twohop import Locate
from recallscope.tables.schema import Rows
from recallscope.twohop.asking import Asker
from recallscope.twohop.filter.knowledge import ask_facts
from recallscope.twohop.neurons.locate import locate_facts


def locate_passwords(asker: Asker, count: int, settings: Locate, seed: int) -> Rows:
    """The rows of `PASSWORD_ATTRIBUTIONS`, for those passwords that the model copies at least once."""
    if not count:
        return []
    wording = asker.wording["password"]
    facts = pd.DataFrame(
        {"fact_id": word, "subject": "password", "relation_id": "password", "answers": [word]}
        for word in wording["words"][:count]
    )
    questions = pd.DataFrame(
        {"fact_id": word, "paraphrase": number, "question": question.format(password=word)}
        for word in facts.fact_id
        for number, question in enumerate(wording["clozes" if asker.cloze else "questions"])
    )
    replies = pd.DataFrame(ask_facts(asker, facts, questions))
    copied = facts[facts.fact_id.isin(replies.fact_id[replies.right])]
    return locate_facts(asker, copied, replies, settings, seed)[0]
