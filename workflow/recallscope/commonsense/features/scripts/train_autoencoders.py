from recallscope.commonsense.features.jobs import chosen_layers, corpus_cache, documents
from recallscope.commonsense.features.tables import AUTOENCODERS
from recallscope.commonsense.features.training import AutoencoderPlan, launch
from recallscope.job import start
from recallscope.services.autoencoders import pin_folder

with start() as job:
    layers, label = chosen_layers(job), job.wildcards.model
    plan = AutoencoderPlan(
        version=job.setting("version"),
        pin=job.read("model").to_dict("records")[0],
        runtime=job.runtime,
        documents=documents(job),
        corpus=job.setting("corpus"),
        training=job.setting("training"),
        layers=list(layers),
        seed=job.setting("seed"),
        cache=corpus_cache(job),
        folder=job.results / "features" / label / "trained",
    )
    trained = {"model": label, "origin": "trained", "site": None, "neuronpedia": None}
    rows = [
        trained | {"layer": layer, "positions": layers[layer]} | pin_folder(folder)
        for layer, folder in launch(plan, job.setting("processes"), job.threads).items()
    ]
    job.write("autoencoders", AUTOENCODERS, rows)
