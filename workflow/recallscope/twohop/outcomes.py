"""Replies that have collapsed or were cut off, which are counted apart from wrong ones."""

import pandas as pd

from recallscope.twohop.columns import UNUSABLE


def unusable(replies: pd.DataFrame) -> pd.DataFrame:
    """A column of flags for each kind. A reply that is both counts as collapsed."""
    collapsed = replies.collapsed.astype(bool)
    return pd.DataFrame({"collapsed": collapsed, "cut_off": replies.cut_off.astype(bool) & ~collapsed})


def failure_counts(replies: pd.DataFrame) -> dict[str, int]:
    """How many of the replies that are not right are of each kind."""
    failed = unusable(replies[~replies.right.astype(bool)])
    return {"wrong": int((~failed.any(axis=1)).sum()), **{kind: int(failed[kind].sum()) for kind in UNUSABLE}}
