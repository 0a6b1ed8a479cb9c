# The functions of ../twohop.smk.


def parts(table, shards=TWOHOP.shards, model=TWOHOP_MODELS, prompting=None):
    """Every file of a table, once. By default each model has its own promptings."""
    files = [
        expand(
            out(table), shard=range(shards), model=label, prompting=prompting or TWOHOP.promptings_of(label)
        )
        for label in ([model] if isinstance(model, str) else model)
    ]
    return list(dict.fromkeys(file for own in files for file in own))
