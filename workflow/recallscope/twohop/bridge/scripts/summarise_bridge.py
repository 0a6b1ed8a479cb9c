from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.bridge import figures as draw
from recallscope.twohop.bridge import tables
from recallscope.twohop.bridge.summary import example_map, job_summary
from recallscope.twohop.columns import BULKY

SPLITS = {
    "by relation pair": ["relation_pair"],
    "by kind of bridge": ["bridge_type"],
    "by whether it can be guessed": ["guessable"],
}

with start() as job:
    summary, lens, cells = job_summary(job), job.read("bridge_lens"), job.read("bridge_cells")
    job.save(tables.BRIDGE_ATTRITION, job.read("bridge_steps"))
    job.save(tables.BRIDGE, summary.headline())
    groups = job.save(tables.BRIDGE_GROUPS, summary.groups())
    scan = job.save(tables.BRIDGE_LAYERS, summary.layers(job.read("bridge_scan"), job.read("bridge_effects")))
    readout = job.save(tables.BRIDGE_READOUT, summary.readout(lens))
    job.save(tables.BRIDGE_DEPTHS, summary.depths(readout, scan))
    mean_map = job.save(tables.BRIDGE_MAP, summary.mean_map(cells))
    example = job.save(tables.BRIDGE_MAP_EXAMPLE, example_map(cells))
    diagnoses = job.save(tables.BRIDGE_DIAGNOSES, summary.diagnoses(lens))
    states = job.save(tables.BRIDGE_STATES, summary.states(diagnoses))
    rewritten = job.read("rewritten", BULKY) if job.paths("rewritten") else tables.REWRITTEN.frame()
    rewrites = job.save(tables.BRIDGE_REWRITES, summary.rewrites(rewritten))
    drawings = {
        "bridge": lambda: draw.paths(groups),
        "bridge_map": lambda: draw.maps(mean_map, example),
        "bridge_layers": lambda: draw.layers(readout, scan),
        "bridge_groups": lambda: draw.by_group(groups, SPLITS),
        "bridge_states": lambda: draw.states(states),
        "bridge_rewrites": lambda: draw.rewrites(rewrites),
    }
    save_figures(job.output.figures, drawings)
