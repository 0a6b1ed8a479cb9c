# The functions of ../twohop.smk.


def parts(table, shards=TWOHOP.shards, model=TWOHOP_MODELS, prompting=TWOHOP.promptings):
    """Every file of a table, once."""
    return list(dict.fromkeys(expand(out(table), shard=range(shards), model=model, prompting=prompting)))
