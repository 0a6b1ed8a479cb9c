from recallscope.commonsense.features.jobs import chosen_layers
from recallscope.commonsense.features.tables import AUTOENCODERS
from recallscope.config.features import Published
from recallscope.job import start
from recallscope.services.autoencoders import pin_published

with start() as job:
    published, cache = job.setting("published", Published), job.results / "cache" / "autoencoders"
    rows = [
        {"model": job.wildcards.model, "layer": layer, "positions": positions}
        | pin_published(published, layer, cache)
        for layer, positions in chosen_layers(job).items()
    ]
    job.write("autoencoders", AUTOENCODERS, rows)
