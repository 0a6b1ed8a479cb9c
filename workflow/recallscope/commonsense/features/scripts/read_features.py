from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.jobs import corpus_cache, documents
from recallscope.commonsense.features.latents import active_latents, with_activating_tokens
from recallscope.commonsense.features.measurement import load_autoencoders, measure_on_corpus
from recallscope.commonsense.features.readings import traced_prompts
from recallscope.commonsense.features.tables import ACTIVE_LATENTS, CENSUS, LATENTS, RECONSTRUCTIONS, TRIGGERS
from recallscope.config.features import Corpus
from recallscope.job import start

with start() as job:
    model, pins = job.model, job.read("autoencoders")
    coders, store = list(load_autoencoders(pins, model)), job.store("features", model.identity)
    asked = traced_prompts(job, set(pins["positions"].explode()), without_reasoning=True)
    top_tokens = job.setting("top_tokens")
    active = active_latents(model, coders, asked, job.setting("top_latents"), top_tokens, store)
    text, corpus, seed = documents(job), job.setting("corpus", Corpus), job.setting("seed")
    training = Sequences(model, text, "training", corpus, seed, corpus_cache(job))
    held_out = Sequences(model, text, "held_out", corpus, seed, corpus_cache(job))
    rows = measure_on_corpus(
        [coder for coder, _ in coders],
        pins,
        (training, held_out),
        active,
        job.setting("contexts"),
        top_tokens,
        job.setting("loss_tokens"),
        store,
    )
    if job.setting("tokens") == "activating":
        active = with_activating_tokens(active, rows.triggers)
    job.write("triggers", TRIGGERS, rows.triggers)
    job.write("active", ACTIVE_LATENTS, [row | {"model": job.wildcards.model} for row in active])
    job.write("census", CENSUS, rows.census)
    job.write("reconstructions", RECONSTRUCTIONS, rows.reconstructions)
    job.write("latents", LATENTS, rows.latents)
