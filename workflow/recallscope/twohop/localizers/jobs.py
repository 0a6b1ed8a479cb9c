"""The inputs that the localizers' jobs have in common."""

import pandas as pd

from recallscope.job import Job
from recallscope.twohop.localizers.neighbours import Neighbours, known_facts


def job_neighbours(job: Job) -> tuple[Neighbours, pd.DataFrame]:
    """With the facts that the model knows."""
    facts = job.read("facts")
    known = known_facts(facts, job.read("knowledge"), job.setting("known_share", float))
    return Neighbours(facts, known, job.setting("seed", int)), known
