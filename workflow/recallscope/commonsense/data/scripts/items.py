from recallscope.commonsense.data.datasets import load_items
from recallscope.commonsense.data.tables import ITEMS
from recallscope.config.items import DatasetSettings
from recallscope.job import start

with start() as job:
    settings, downloads = job.setting("dataset", DatasetSettings), job.results / "cache" / "downloads"
    job.write("table", ITEMS, load_items(job.wildcards.dataset, settings, job.setting("seed"), downloads))
