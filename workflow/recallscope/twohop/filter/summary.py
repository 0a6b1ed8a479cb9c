"""What each step from the graph to the cohort kept."""

import pandas as pd

from recallscope.twohop.design import RowStream


def funnel(dataset_steps: pd.DataFrame, filter_steps: pd.DataFrame) -> RowStream:
    for model, own in filter_steps.groupby("model", sort=False):
        yield from pd.concat([dataset_steps.assign(model=model), own]).to_dict("records")
