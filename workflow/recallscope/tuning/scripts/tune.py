import json
import shutil

from recallscope.commonsense.demonstrations import job_demonstrations, job_wording
from recallscope.config.tuning import OptimizerSettings
from recallscope.job import start
from recallscope.keys import random_stream
from recallscope.tuning.components import Components, choose
from recallscope.tuning.samples import training_items
from recallscope.tuning.tables import COMPONENTS, COST, LOSSES
from recallscope.tuning.task import TuningTask, launch
from recallscope.tuning.wildcards import hardware_of, run_columns

with start() as job:
    run, items, selection = run_columns(job), job.read("item_table"), job.setting("selection")
    seed = int(random_stream(job.setting("seed"), "tuning", run["seed"]).integers(2**31))
    components = Components()
    if selection:
        components = choose(job.read("ranking"), run["method"], selection["heads"], selection["mlps"], seed)
    task = TuningTask(
        version=job.setting("version"),
        pin=json.loads(job.read("model").iloc[0].to_json()),
        method=run["method"],
        components=components,
        shared_keys=selection.get("shared_keys", False),
        training=job.setting("training", OptimizerSettings),
        seed=seed,
        items=training_items(job.read("samples"), items),
        demonstrations=job_demonstrations(job, items),
        wording=job_wording(job),
        hardware=hardware_of(job),
        device=job.runtime.device,
        delta=job.output.delta,
        checkpoints=job.results / "cache" / "checkpoints" / "/".join(job.wildcards),
    )
    outcome = launch(task, job.threads)
    job.write("components", COMPONENTS, [run | row for row in components.rows()])
    job.write("losses", LOSSES, [run | step for step in outcome.steps])
    job.write("cost", COST, [run | outcome.cost])
    shutil.rmtree(task.checkpoints, ignore_errors=True)  # those of attempts with other settings
