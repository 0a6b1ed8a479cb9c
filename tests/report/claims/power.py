"""How often each contrast of the two-hop study gets each answer, at the paper's 1,072 chains."""

import pandas as pd
from scipy.special import ndtr, ndtri

from recallscope.summary.claims import findings
from tests.report.claims.simulated_twohop import simulate

PAPERS_MODELS = ("Mistral-7B", "Llama-2-7B", "Llama-3-8B")


def draws(effect, count):
    """A row for each deciding contrast, for `count` runs on each of the paper's models."""
    rows = []
    for index, model in enumerate(PAPERS_MODELS):
        for draw in range(count):
            for _, finding in findings(simulate(effect, [effect + 1, index, draw], model)):
                for judged in finding.deciding:
                    c = judged.contrast
                    rows.append(
                        {"model": model, "draw": draw, "claim": finding.claim.name, "contrast": c.what}
                        | {
                            "lead": c.lead(c.estimate.value),
                            "error": c.estimate.error,
                            "level": judged.levels.holds,
                        }
                        | {
                            "has_figure": bool(c.paper),
                            "replication": judged.replication,
                            "needed_n": judged.needed_n,
                        }
                        | {"n": c.estimate.n, "finding": finding.replication, "verdict": finding.verdict}
                    )
    table = pd.DataFrame(rows)
    typical = table.groupby(["model", "claim", "contrast"])[["lead", "error", "level"]].transform("mean")
    return table.assign(power=ndtr(typical.lead / typical.error + ndtri(typical.level)))
