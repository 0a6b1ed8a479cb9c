from recallscope.commonsense.data.datasets import items_and_sources
from recallscope.commonsense.data.tables import ITEM_ROWS, ITEMS
from recallscope.config.items import DatasetSettings
from recallscope.job import start

with start() as job:
    settings, downloads = job.setting("dataset", DatasetSettings), job.results / "cache" / "downloads"
    items, sources = items_and_sources(job.wildcards.dataset, settings, job.setting("seed"), downloads)
    job.write("table", ITEMS, items)
    job.save(ITEM_ROWS, sources)
