from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.localizers.figures import effect_and_damage
from recallscope.twohop.localizers.summary import compare_localizers
from recallscope.twohop.localizers.tables import LOCALIZERS

with start() as job:
    measured = job.read("trials"), job.read("rankings"), job.read("facts")
    table = job.save(
        LOCALIZERS, compare_localizers(*measured, job.setting("sizes"), job.setting("seed", int))
    )
    save_figures(job.output.figures, {"localizers": lambda: effect_and_damage(table)})
