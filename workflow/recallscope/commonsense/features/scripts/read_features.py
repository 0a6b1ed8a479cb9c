from recallscope.commonsense.demonstrations import job_wording
from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.jobs import corpus_cache, demonstrations, documents
from recallscope.commonsense.features.latents import active_latents, with_activating_tokens
from recallscope.commonsense.features.measurement import load_autoencoders, measure_on_corpus
from recallscope.commonsense.features.readings import readings
from recallscope.commonsense.features.tables import ACTIVE_LATENTS, CENSUS, LATENTS, RECONSTRUCTIONS, TRIGGERS
from recallscope.config.features import Corpus
from recallscope.job import start

with start() as job:
    model, pins = job.model, job.read("autoencoders")
    coders, store = list(load_autoencoders(pins, model)), job.store("features", model.identity)
    items = job.read("anchors"), job.read("traced"), set(pins["positions"].explode())
    asked = list(
        readings(model, demonstrations(job), *items, without_reasoning=True, wording=job_wording(job))
    )
    active = active_latents(
        model, coders, asked, job.setting("top_latents"), job.setting("top_tokens"), store
    )
    text = documents(job)
    corpus = job.setting("corpus", Corpus), job.setting("seed"), corpus_cache(job)
    texts = Sequences(model, text, "training", *corpus), Sequences(model, text, "held_out", *corpus)
    sizes = job.setting("contexts"), job.setting("top_tokens"), job.setting("loss_tokens")
    rows = measure_on_corpus([coder for coder, _ in coders], pins, texts, active, *sizes, store)
    if job.setting("tokens") == "activating":
        active = with_activating_tokens(active, rows.triggers)
    job.write("triggers", TRIGGERS, rows.triggers)
    job.write("active", ACTIVE_LATENTS, [row | {"model": job.wildcards.model} for row in active])
    job.write("census", CENSUS, rows.census)
    job.write("reconstructions", RECONSTRUCTIONS, rows.reconstructions)
    job.write("latents", LATENTS, rows.latents)
