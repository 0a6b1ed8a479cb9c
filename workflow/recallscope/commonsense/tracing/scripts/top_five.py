from recallscope.commonsense.prompts import few_shot_of
from recallscope.commonsense.tables import TOP_FIVE
from recallscope.commonsense.tracing.top_five import check_top_five
from recallscope.job import start

with start() as job:
    few_shot = few_shot_of(job)
    store = job.store("top_five", *few_shot.scope)
    job.write("top_five", TOP_FIVE, check_top_five(few_shot, job.read("errors"), job.read("answers"), store))
