"""What tuning changes is no more certain than its seeds agree."""

import pandas as pd
import pytest

from recallscope.commonsense.features.summary import tuned_precision
from recallscope.tuning.summary import lens_table

RUN = {"model": "m", "trained_on": "a", "method": "ssft"}
ITEMS = [str(index) for index in range(40)]


def lens_change(*by_seed):
    def curves(probability, **keys):
        curve = {"position": "response", "stream": "mlp", "tokens": "right", "probability": [probability]}
        return pd.DataFrame(RUN | curve | keys | {"item_id": item} for item in ITEMS)

    tuned = pd.concat(curves(0.25 + change, seed=seed) for seed, change in enumerate(by_seed))
    return lens_table(curves(0.25).drop(columns="method"), tuned, 0).set_index("measure").loc["change"]


def precision_change(*by_seed):
    def verdicts(share, **keys):
        return pd.DataFrame(
            {"model": "m", "dataset": "a", "item_id": item, "layer": 0, "latent": latent, "judge": "j"}
            | {"attributes": latent < 4 * share, **keys}
            for item in ITEMS
            for latent in range(4)
        )

    tuned = pd.concat(
        verdicts(0.25 + change, condition="tuned", seed=seed, **RUN) for seed, change in enumerate(by_seed)
    )
    rows = tuned_precision(verdicts(0.25, condition="cot"), tuned, [RUN], ["a"], 0)
    return next(row for row in rows if row["measure"] == "tuned_minus_untuned")


@pytest.mark.parametrize("change", [lens_change, precision_change])
def test_a_gain_that_one_seed_of_three_makes_is_not_clear(change):
    agreed, lucky = change(0.25, 0.25, 0.25), change(0, 0, 0.75)
    assert (agreed["estimate"], agreed["n"]) == (lucky["estimate"], lucky["n"]) == (0.25, 40)
    assert lucky["low"] < 0 < agreed["low"]
