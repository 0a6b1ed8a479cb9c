from recallscope.config.twohop import TwoHop
from recallscope.job import Job, start
from recallscope.twohop.asking import Asker
from recallscope.twohop.clozes import as_clozes, job_clozes
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.filter.knowledge import ask_facts, require_room_to_reason, too_long
from recallscope.twohop.filter.tables import KNOWLEDGE, TOO_LONG
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker, job_facts


def run(job: Job) -> None:
    chains, asker = job.read("chains").iloc[: job.setting("chains")], job_asker(job)
    facts = facts_of(chains, job_facts(job))
    questions = job.read("questions").merge(facts[["fact_id"]])
    questions = as_clozes(questions, job_clozes(job)) if asker.cloze else questions
    overlong = job.save(TOO_LONG, too_long(asker, chains, questions))
    kept = chains[chains.fact1_id.isin(questions.fact_id) & ~chains.chain_id.isin(overlong.chain_id)]
    kept = as_clozes(kept, job_clozes(job)) if asker.cloze else kept
    # Read beside the rule's settings, so that another prompting reruns nothing.
    study = TwoHop.model_validate(job.config.get("twohop", {}))
    for prompting in (name for name in study.promptings_of(job.wildcards.model) if name != "no_cot"):
        require_room_to_reason(Asker(asker.model, study.prompts, prompting, cloze=asker.cloze), kept)
    fitting = questions[~questions.question.isin(overlong.question)]
    job.write("knowledge", KNOWLEDGE, ask_facts(asker, facts, fitting, job_grader(job)))


if __name__ == "__main__":
    with start() as job:
        run(job)
