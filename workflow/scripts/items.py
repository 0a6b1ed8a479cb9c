from recallscope.commonsense.datasets import load_items
from recallscope.config.items import DatasetSettings
from recallscope.job import start
from recallscope.tables.items import ITEMS

with start() as job:
    settings, downloads = job.setting("dataset", DatasetSettings), job.results / "cache" / "downloads"
    job.write("table", ITEMS, load_items(job.wildcards.dataset, settings, job.setting("seed"), downloads))
