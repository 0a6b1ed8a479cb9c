from recallscope.commonsense.demonstrations import job_wording
from recallscope.commonsense.features.jobs import demonstrations
from recallscope.commonsense.features.latents import active_latents, with_activating_tokens
from recallscope.commonsense.features.measurement import load_autoencoders
from recallscope.commonsense.features.readings import readings
from recallscope.commonsense.features.tables import TUNED_LATENTS
from recallscope.job import start

with start() as job:
    model = job.model
    coders = list(load_autoencoders(job.read("autoencoders"), model, "concept"))
    items = job.read("anchors"), job.read("traced"), ["concept"]
    asked = list(
        readings(model, demonstrations(job), *items, without_reasoning=False, wording=job_wording(job))
    )
    sizes = job.setting("top_latents"), job.setting("top_tokens")
    active = active_latents(model, coders, asked, *sizes, job.store("features", model.identity))
    if job.setting("tokens") == "activating":
        active = with_activating_tokens(active, job.read("triggers").to_dict("records"))
    run = dict(job.wildcards.items()) | {"seed": int(job.wildcards.seed)}
    job.write("active", TUNED_LATENTS, [row | run for row in active])
