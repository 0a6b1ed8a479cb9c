import pandas as pd

from recallscope.job import start
from recallscope.report.tuning import accuracy_table, differences_table, lens_items_table, lens_table
from recallscope.tables.schema import Table
from recallscope.tables.tuning import (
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
    job.write("accuracy", SSFT, accuracy_table(base, tuned, costs, seed))
    job.write("differences", SSFT_DIFFERENCES, differences_table(base, tuned, seed))
    job.write(
        "lens", SSFT_LENS, lens_table(read("base_lens", BASE_LENS), read("tuned_lens", TUNED_LENS), seed)
    )
    job.write("lens_items", SSFT_LENS_ITEMS, lens_items_table(read("attributes", RIGHT_ATTRIBUTES)))
    job.write("losses", SSFT_LOSSES, read("losses", SSFT_LOSSES))
    job.write("costs", SSFT_COSTS, costs)
