"""Our own findings on the bridge. Each is tested alone, so none changes the verdict on a paper's."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from recallscope.report.claims.declare import MOST_DAMAGE, Claim, Contrast, Control, at_most
from recallscope.report.groups import where
from recallscope.report.statistics import Estimate
from recallscope.twohop.bridge.intervals import BRIDGES, rate, rate_difference, share_of_total
from recallscope.twohop.bridge.shares import chain_effects
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, BRIDGE_EFFECTS, BRIDGE_REPLIES, REWRITTEN
from recallscope.twohop.evidence import ChainEvidence
from recallscope.twohop.layouts import PROMPTINGS
from recallscope.twohop.outcomes import unusable

# In percent of the total. On the trained testbeds a placebo gets about as much, so it must be beaten too.
LEAST_SHARE, MOST_PLACEBO = 3, 10
_MEASURED = [BRIDGE_COHORT, BRIDGE_REPLIES, BRIDGE_EFFECTS]


def contrast_of_shares(share: Callable[[str], Estimate], with_placebo: Estimate | None = None) -> Contrast:
    """From each path's share, in percent. `with_placebo` is `bridge_alone` in the chains that have one."""
    return Contrast(
        "the share of the subject's effect that runs through the bridge alone",
        share("bridge_alone"),
        "%",
        threshold=LEAST_SHARE,
        margin=LEAST_SHARE,
        controls=[
            Control("beyond the placebo", share("beyond_placebo"), of=with_placebo or share("bridge_alone"))
        ],
        checks=[at_most("the placebo's share", share("placebo"), MOST_PLACEBO)],
    )


def _chains(evidence: ChainEvidence, site: str) -> pd.DataFrame:
    rows = where(chain_effects(*map(evidence.rows, _MEASURED)), site=site)
    return rows[~rows.guessable] if evidence.hides_guessable else rows


def _is_used(site: str, evidence: ChainEvidence) -> Iterator[Contrast]:
    rows = _chains(evidence, site)
    with_placebo = share_of_total(rows.dropna(subset="placebo"), "bridge_alone", evidence.seed).percent()
    yield contrast_of_shares(lambda path: share_of_total(rows, path, evidence.seed).percent(), with_placebo)


def _follows(evidence: ChainEvidence) -> Iterator[Contrast]:
    seed, chains = evidence.seed, _chains(evidence, "subject")[["chain_id", *BRIDGES]]
    for prompting, rows in evidence.rows(REWRITTEN).merge(chains).groupby("prompting"):
        rows = rows.assign(follows=rows.follows.astype(float).mask(unusable(rows).any(axis=1)))
        edited = where(rows, rewritten="bridge").set_index("chain_id")
        control = where(rows, rewritten="other_word").set_index("chain_id").follows.reindex(edited.index)
        follows = rate(edited.follows, edited, seed).percent()
        beyond = rate_difference(edited.follows - control, edited, seed).percent()
        with_control = rate(edited.follows.where(control.notna()), edited, seed).percent()
        collapsed = rate(edited.collapsed, edited, seed).percent()
        name = PROMPTINGS[str(prompting)]
        yield Contrast(
            f"the share of answers that follow the rewritten bridge, {name}",
            follows,
            "%",
            threshold=50,
            margin=10,
            controls=[Control("beyond the same name over another word", beyond, of=with_control)],
            checks=[at_most(f"collapsed replies, {name}", collapsed, MOST_DAMAGE, "replies collapse")],
        )


AT_SITE = {
    site: Claim(
        f"bridge_used_at_{name}",
        "twohop",
        f"Our own test: without chain of thought, the answer runs through a bridge {where_it_is}.",
        partial(_is_used, site),
        _MEASURED,
        needs="It needs known chains that share both relations, and differ in bridge and answer.",
        primary=False,
    )
    for site, name, where_it_is in [
        ("subject", "subject", "that is recalled at the subject"),
        ("last", "last_token", "at the prompt's last token"),
    ]
}
CLAIMS = [
    *AT_SITE.values(),
    Claim(
        "answer_follows_reasoning",
        "twohop",
        "Our own test: most answers follow a bridge that is rewritten in the chain of thought.",
        _follows,
        [*_MEASURED, REWRITTEN],
        needs="It needs a prompting that is in both twohop.promptings and twohop.bridge.rewritten.",
        primary=False,
    ),
]
