"""The inputs that the localizers' jobs have in common."""

import pandas as pd

from recallscope.job import Job
from recallscope.twohop.filter.cohort import known_facts
from recallscope.twohop.localizers.neighbours import Neighbours


def job_neighbours(job: Job) -> tuple[Neighbours, pd.DataFrame]:
    """With the facts that the model knows."""
    facts = job.read("facts")
    knows = known_facts(job.read("knowledge"), job.setting("known_share", float))
    known = facts[facts.fact_id.isin(knows[knows].index.get_level_values("fact_id"))]
    return Neighbours(facts, known, job.setting("seed", int)), known
