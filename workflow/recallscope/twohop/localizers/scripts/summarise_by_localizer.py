from dataclasses import replace
from functools import partial

from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.conflicts.summary import conflicts
from recallscope.twohop.design import job_design
from recallscope.twohop.interventions.summary import control_gaps, fact_checks, interventions
from recallscope.twohop.localizers import tables
from recallscope.twohop.localizers.beside import by_localizer
from recallscope.twohop.localizers.figures import side_by_side
from recallscope.twohop.scores.summary import kn_scores, score_sensitivity

with start() as job:
    design, others = job_design(job), job.setting("beside")
    in_context = replace(design, promptings=job.setting("context_promptings"))
    settings = job.setting("interventions", Interventions)
    scores, baselines, edited, context_scores = (
        (job.read(name), job.read(f"localizer_{name}"))
        for name in ("scores", "baselines", "edited", "context_scores")
    )
    rates = partial(interventions, design, answers=job.read("answers"), settings=settings)
    summaries = {
        tables.KN_SCORES_BY_LOCALIZER: (partial(kn_scores, design), [scores, baselines]),
        tables.SCORE_SENSITIVITY_BY_LOCALIZER: (partial(score_sensitivity, design), [scores, baselines]),
        tables.INTERVENTIONS_BY_LOCALIZER: (rates, [edited]),
        tables.CONTROL_GAPS_BY_LOCALIZER: (partial(control_gaps, design, settings=settings), [edited]),
        tables.FACT_CHECKS_BY_LOCALIZER: (partial(fact_checks, design), [edited]),
        tables.CONFLICTS_BY_LOCALIZER: (partial(conflicts, in_context), [context_scores]),
    }
    saved = {
        table: job.save(table, by_localizer(summarise, others, *raw))
        for table, (summarise, raw) in summaries.items()
    }
    shown = saved[tables.KN_SCORES_BY_LOCALIZER], saved[tables.CONTROL_GAPS_BY_LOCALIZER]
    save_figures(job.output.figures, {"by_localizer": lambda: side_by_side(*shown)})
