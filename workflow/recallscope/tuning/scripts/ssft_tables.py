import pandas as pd

from recallscope.job import start
from recallscope.tables.schema import Table
from recallscope.tuning.summary import accuracy_table, differences_table, lens_items_table, lens_table
from recallscope.tuning.tables import (
    BASE_ANSWERS,
    BASE_LENS,
    RIGHT_ATTRIBUTES,
    SSFT,
    SSFT_COSTS,
    SSFT_DIFFERENCES,
    SSFT_LENS,
    SSFT_LENS_ITEMS,
    SSFT_LOSSES,
    TUNED_ANSWERS,
    TUNED_LENS,
)

with start() as job:

    def read(name: str, table: Table) -> pd.DataFrame:
        return job.read(name) if job.paths(name) else table.frame()  # every model may be tuned already

    base, tuned = read("base", BASE_ANSWERS), read("tuned", TUNED_ANSWERS)
    costs, seed = read("costs", SSFT_COSTS), job.setting("seed")
    job.save(SSFT, accuracy_table(base, tuned, costs, seed))
    job.save(SSFT_DIFFERENCES, differences_table(base, tuned, seed))
    job.save(SSFT_LENS, lens_table(read("base_lens", BASE_LENS), read("tuned_lens", TUNED_LENS), seed))
    job.save(SSFT_LENS_ITEMS, lens_items_table(read("attributes", RIGHT_ATTRIBUTES)))
    job.save(SSFT_LOSSES, read("losses", SSFT_LOSSES))
    job.save(SSFT_COSTS, costs)
