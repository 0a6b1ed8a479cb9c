from recallscope.commonsense.features.tables import PUBLISHED_DESCRIPTIONS
from recallscope.job import start
from recallscope.services.neuronpedia import descriptions

with start() as job:
    known = job.read("latents").merge(job.read("autoencoders")).dropna(subset="neuronpedia")
    store, rows = job.store("neuronpedia"), []
    for name, latents in known.groupby("neuronpedia"):
        found = descriptions(job.setting("address"), name, latents["latent"].tolist(), store)
        rows += latents[["model", "layer", "latent"]].assign(description=found).to_dict("records")
    job.write("descriptions", PUBLISHED_DESCRIPTIONS, rows)
