from recallscope.commonsense.features.latents import active_latents, with_activating_tokens
from recallscope.commonsense.features.measurement import load_autoencoders
from recallscope.commonsense.features.readings import traced_prompts
from recallscope.commonsense.features.tables import TUNED_LATENTS
from recallscope.job import start

with start() as job:
    model = job.model
    coders = list(load_autoencoders(job.read("autoencoders"), model, "concept"))
    asked = traced_prompts(job, ["concept"], without_reasoning=False)
    top_latents, top_tokens = job.setting("top_latents"), job.setting("top_tokens")
    store = job.store("features", model.identity)
    active = active_latents(model, coders, asked, top_latents, top_tokens, store)
    if job.setting("tokens") == "activating":
        active = with_activating_tokens(active, job.read("triggers").to_dict("records"))
    run = dict(job.wildcards.items()) | {"seed": int(job.wildcards.seed)}
    job.write("active", TUNED_LATENTS, [row | run for row in active])
