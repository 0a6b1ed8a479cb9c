from recallscope.job import start
from recallscope.tuning.components import rank_components
from recallscope.tuning.tables import RANKING
from recallscope.tuning.wildcards import run_columns

with start() as job:
    tables = job.read("patching"), job.read("lens"), job.read("item_table")
    ranking = rank_components(*tables, job.setting("rank_mlps_by"), job.setting("mode"))
    job.write("ranking", RANKING, ranking.assign(**run_columns(job)))
