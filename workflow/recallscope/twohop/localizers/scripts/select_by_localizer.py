from recallscope.job import start
from recallscope.twohop.localizers.beside import save_as_localizers
from recallscope.twohop.localizers.tables import LOCALIZER_SETS
from recallscope.twohop.neurons.selection import pairs
from recallscope.twohop.neurons.sets import ControlSets

with start() as job:
    pin, size = job.read("model").iloc[0], job.setting("size", int)
    ranked = job.read("rankings").sort_values("fact_id")
    sets = ControlSets(
        {row.fact_id: sorted(pairs(row)[:size]) for row in ranked.itertuples()},
        job.read("ranked_matches"),
        job.read("facts"),
        (int(pin.layers), int(pin.neurons)),
        job.setting("generic_share", float),
        job.setting("draws", int),
        job.setting("seed", int),
    )
    save_as_localizers(job, LOCALIZER_SETS, sets.rows(job.read("cohort")))
