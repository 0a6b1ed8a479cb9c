from recallscope.commonsense.prompts import few_shot_of
from recallscope.commonsense.tables import HEAD_VIEWS, KEY_HEADS, KNOCKOUTS
from recallscope.commonsense.tracing.heads import choose_heads, probe_heads
from recallscope.config.commonsense import KeyHeads
from recallscope.job import start

with start() as job:
    few_shot, settings = few_shot_of(job), job.setting("key_heads", KeyHeads)
    chosen = choose_heads(
        job.read("patching"), job.read("concept_heads"), job.setting("mode"), settings.count, job.model.heads
    )
    store = job.store("key_heads", *few_shot.scope)
    views, knockouts = probe_heads(
        few_shot, job.read("anchors"), job.read("traced"), chosen, settings, job.setting("seed"), store
    )
    run = {"model": job.wildcards.model, "dataset": job.wildcards.dataset}
    ranked = [
        run | {"position": position, "layer": layer, "head": head, "rank": rank}
        for position, heads in chosen.items()
        for rank, (layer, head) in enumerate(heads, 1)
    ]
    job.write("key_heads", KEY_HEADS, ranked)
    job.write("head_views", HEAD_VIEWS, views)
    job.write("knockouts", KNOCKOUTS, knockouts)
